"""Each law and sender lives in few files. `make lint` checks the layers of imports."""

import re
from functools import cache
from pathlib import Path

import pytest

from p4price.laws import link_laws
from p4price_hosts.laws import sender_laws

ROOT = Path(__file__).parents[1]
SUFFIXES = (".py", ".c", ".h", ".cc", ".lua", ".js", ".html")
MOST_FILES = 6
OWN_WIRE_FORMAT = {"mcp": 12, "symbiosis": 12}
# These are also the field's plain words, so only their use as a law's or a sender's name counts.
COMMON_WORDS = ("price", "load", "direct", "red", "bandwidth", "reno")


@cache
def sources():
    """Each file's name and text, with CamelCase parted. The papers' experiments are left out."""
    paths = (path for top in ("controller", "hosts", "lab") for path in (ROOT / top).rglob("*"))
    texts = {
        str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
        for path in paths
        if path.suffix in SUFFIXES and "reproduce" not in path.parts[len(ROOT.parts) :]
    }
    return {name: re.sub("(?<=[a-z])(?=[A-Z])", "_", f"{name}\n{t}") for name, t in texts.items()}


def pattern_of(name):
    if name not in COMMON_WORDS:
        return rf"(?i)(?<![a-z0-9]){name.replace('-', '[-_ /]?')}(?![a-z0-9])"
    quoted = rf"(?<!\[)[\"'`]{name}[\"'`]"
    return "|".join(
        (
            rf"(?i:law|sender|source|model|traffic).*{quoted}|{quoted}.*(?i:law|sender)",
            rf"\b(law|sender)(:? |=){name}\b",
            rf"hosts[./]laws[./]{name}\b|\b{name}\.h\b|name = {quoted}",
            rf"class {name.title()}_(Law|Loop)",
            rf"LAW_{name.upper()}\b|P4P_{name.upper()}\b",
        )
    )


@pytest.mark.parametrize("name", sorted({*link_laws(), *sender_laws()}))
def test_few_files_name_it(name):
    files = sorted(file for file, text in sources().items() if re.search(pattern_of(name), text))
    assert 1 <= len(files) <= OWN_WIRE_FORMAT.get(name, MOST_FILES), " ".join(files)
