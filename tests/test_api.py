"""Every Python name that the docs show can be imported from there, and is declared in __all__."""

import re
from importlib import import_module
from inspect import ismodule
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = r"p4price(?:_hosts|_lab|_switch)?"
IMPORT = re.compile(rf"from ({PACKAGE}[\w.]*) import (\w+(?:, \w+)*)")
DOTTED = re.compile(rf"`({PACKAGE}(?:\.\w+)+)[`(]")
# These pages name Wireshark's fields in the same form, and these are a service and two files.
WIRESHARK = ("wire-format.md", "watching.md")
NOT_PYTHON = {"p4price.TrafficManager", "p4price.lua", "p4price.p4", "p4price.senders"}


def shown():
    names = set()
    for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md")):
        text = page.read_text(encoding="utf-8")
        for module, members in IMPORT.findall(text):
            names |= {f"{module}.{member}" for member in members.split(", ")}
        dotted = DOTTED.findall(text)
        names |= {n for n in dotted if page.name not in WIRESHARK or not n.startswith("p4price.")}
    assert len(names) > 40
    return sorted(names - NOT_PYTHON)


@pytest.mark.parametrize("name", shown())
def test_a_name_that_the_docs_show_is_public(name):
    if not ismodule(resolve_name(name)):
        module, _, member = name.rpartition(".")
        assert member in getattr(import_module(module), "__all__", ())
