"""The `p4price` command. Each subcommand is the function of its name in the module of its name."""

import os
import sys
from importlib import import_module

import typer

from p4price.base.files import invoker
from p4price.errors import P4PriceError

COMMANDS = (
    "run",
    "sweep",
    "compare",
    "reproduce",
    "check",
    "plan",
    "lab",
    "import_",
    "doctor",
    "switch",
    "control",
    "set_",
    "status",
    "top",
    "shell",
    "send",
    "recv",
    "exec_",
    "host",
    "admit",
)

app = typer.Typer(
    help="Congestion pricing for programmable switches.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name in COMMANDS:
    _module = import_module(f"{__name__}.{_name}")
    _command, _parsing = getattr(_module, _name), getattr(_module, "PARSING", None)
    if isinstance(_command, typer.Typer):  # one with subcommands of its own
        app.add_typer(_command, name=_name)
    else:
        app.command(_name.rstrip("_"), context_settings=_parsing)(_command)


def main() -> None:
    if os.geteuid() == 0 and invoker():  # `sudo -E` keeps HOME, where root must leave nothing
        os.environ.setdefault("MPLCONFIGDIR", os.path.expanduser("~root/.cache/matplotlib"))
    try:
        app()
    except P4PriceError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
