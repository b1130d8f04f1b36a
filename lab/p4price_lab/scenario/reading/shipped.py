"""The scenarios that come with p4price, which commands take by name."""

import os
import re
from pathlib import Path

from p4price.base.problems import suggestion
from p4price.base.resources import resource
from p4price.errors import InputError

_NAME = re.compile(r"[\w-]+(/[\w-]+)*")


def find_scenario(given: Path) -> Path:
    """`given` if that is a file; else the shipped file of that name, such as `quickstart`."""
    name = given.as_posix()
    if (os.path.exists(given) and not os.path.isdir(given)) or not _NAME.fullmatch(name):
        return given
    folder = resource("topologies")
    shipped = {
        path.relative_to(folder).with_suffix("").as_posix(): path
        for path in sorted(folder.rglob("[!.]*.yaml"), key=lambda path: (len(path.parts), path))
    }
    if name in shipped:
        return shipped[name]
    if os.path.lexists(given):
        return given
    beside = [f"{name}{suffix}" for suffix in (".yaml", ".yml", ".json")]
    own = [file for file in beside if os.path.isfile(file)]
    raise InputError(
        f"{name}: there is no such file, nor a shipped scenario of that name; "
        + (f"did you mean '{own[0]}'?" if own else suggestion(name, shipped))
    )
