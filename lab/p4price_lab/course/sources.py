"""A student's copy of the P4, which must go on matching the controller after an upgrade."""

import hashlib
import json
import re
from pathlib import Path

from p4price.base import files
from p4price.base.resources import resource
from p4price.errors import InputError
from p4price.pipeline import PIPELINE

# The digest of each file as we wrote it, which tells our files from the student's.
_ORIGINALS = ".originals.json"
_ORIGINALS_OF_FORMAT_1 = Path(__file__).with_name("format_1_originals.json")
_MACROS_OF_FORMAT_1 = Path(__file__).with_name("format_1_macros.p4")
_MACRO = rb"(CLASSIC|TARIFF)_PARAMS|SET_(CLASSIC|TARIFF)"


def starting_copy(*, with_macros: bool = False) -> dict[str, bytes]:
    """By name, with the record of their digests last."""
    p4src = resource("p4src")
    found = (path for part in (*PIPELINE.folders, "compiled") for path in (p4src / part).rglob("*"))
    copy = {str(p.relative_to(p4src)): p.read_bytes() for p in sorted(found) if p.is_file()}
    if with_macros:
        copy["v1model/laws/terms.p4"] += _MACROS_OF_FORMAT_1.read_bytes()
    digests = {name: _digest(content) for name, content in copy.items()}
    return copy | {_ORIGINALS: json.dumps(digests, indent=1).encode() + b"\n"}


def bring_up_to_date(p4src: Path) -> None:
    """Replaces the files of an older p4price that the student has not edited."""
    originals = _read_originals(p4src)
    present = {str(path.relative_to(p4src)): path for path in p4src.rglob("*") if path.is_file()}
    edited = {
        name
        for name, path in present.items()
        if not name.startswith(("compiled/", _ORIGINALS))
        and _digest(path.read_bytes()) != originals.get(name)
    }
    texts = (present[name].read_bytes() for name in edited)
    today = starting_copy(with_macros=any(re.search(_MACRO, text) for text in texts))
    if originals == json.loads(today[_ORIGINALS]):
        return
    files.check_writable(p4src)
    for name in (present.keys() & originals.keys()) - today.keys() - edited:
        present[name].unlink()
    for name, content in today.items():
        if name not in edited and (name in present or name not in originals):
            files.write_file(p4src / name, content, replaces=files.anything)


def _read_originals(p4src: Path) -> dict[str, str]:
    path = p4src / _ORIGINALS if (p4src / _ORIGINALS).exists() else _ORIGINALS_OF_FORMAT_1
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        raise InputError(f"{path} is damaged; start the lab again in a new folder") from None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]
