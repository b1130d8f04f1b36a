"""Finds the project's non-Python files, in a checkout or in an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]


def resource(relative: str) -> Path:
    """A file or folder, named as in the checkout: ``resource("hosts/laws")``.

    A wheel holds those that pyproject.toml maps into p4price/data.
    """
    return _ROOT / relative
