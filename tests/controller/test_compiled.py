"""Stale output never runs, and what is checked in holds nothing of the machine."""

import shutil

import pytest

from p4price.base.resources import resource
from p4price.errors import P4PriceError
from p4price.pipeline import compile_pipeline, load_pipeline


@pytest.fixture
def p4src(tmp_path):
    return shutil.copytree(resource("p4src"), tmp_path / "p4src")


def test_a_changed_source_without_p4c_says_where_to_get_it(p4src, monkeypatch):
    monkeypatch.setenv("P4C", "no-such-compiler")
    load_pipeline(p4src)
    with (p4src / "shared/sizes.p4").open("a") as source:
        source.write("const bit<8> MORE = 1;\n")
    with pytest.raises(P4PriceError, match=r"has changed.*github\.com/p4lang/p4c"):
        load_pipeline(p4src)


def test_line_endings_and_editor_files_are_no_change(p4src):
    main = p4src / "v1model/main.p4"
    main.write_bytes(main.read_bytes().replace(b"\n", b"\r\n"))
    (p4src / "v1model/.#main.p4").symlink_to("someone@somewhere")
    assert load_pipeline(p4src).json_path.is_file()


def test_another_programs_sources_are_no_change(p4src):
    (p4src / "tna").mkdir(exist_ok=True)
    (p4src / "tna/more.p4").write_text("const bit<8> MORE = 1;\n")
    assert load_pipeline(p4src).json_path.is_file()


def test_the_output_holds_no_paths_or_include_files():
    for path in resource("p4src/compiled").rglob("*.*"):
        text = path.read_text()
        assert "p4include" not in text
        assert "source_fragment" not in text
        assert str(resource("")) not in text


@pytest.mark.p4c
def test_a_warning_fails_the_compile_and_keeps_the_old_output(p4src):
    before = (p4src / "compiled/p4price.json").read_bytes()
    with (p4src / "v1model/main.p4").open("a") as source:
        source.write("const bit<8> TOO_WIDE = 8w256;\n")
    with pytest.raises(P4PriceError, match=r"main\.p4\(\d+\)"):
        compile_pipeline(p4src)
    assert (p4src / "compiled/p4price.json").read_bytes() == before
