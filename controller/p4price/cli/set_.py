"""`p4price set`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from p4price.base.problems import quoted
from p4price.cli.operating import NetworkFile, StateFolder
from p4price.errors import InputError


def set_(
    network: NetworkFile,
    switch: Annotated[str, typer.Argument(help="The switch's name in that file.")],
    port: Annotated[int, typer.Argument(help="The port's number.")],
    values: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="KEY=VALUE...",
            help="Keys of the port or its queue, as in gamma=0.01 b0=5, target=2ms, law=red, "
            "k=3 or d=20ms. KEY=default takes a key away.",
        ),
    ] = None,
    reset: Annotated[
        bool, typer.Option("--reset", help="Put the port back as the file has it.")
    ] = False,
    state: StateFolder = None,
) -> None:
    """Change a running port, through its controller.

    The file is not edited. The change holds across restarts, until the file changes that port.
    """
    from p4price.daemon.remote import Remote
    from p4price.settings.describe import describe_port

    if reset == bool(values):
        raise InputError("give either values, such as gamma=0.01 or target=2ms, or --reset")
    if not network.is_file():
        raise InputError(f"{network}: there is no such file")
    remote = Remote(network, state)
    now = remote.set(switch, port, **_parse(values)) if values else remote.reset(switch, port)
    print(f"{switch} port {port}: {describe_port(now)}")


def _parse(words: Sequence[str]) -> dict[str, object]:
    values: dict[str, object] = {}
    for word in words:
        key, equals, text = (part.strip() for part in word.partition("="))
        key = key.removeprefix("queue.").replace("γ", "gamma")
        if not (key and equals and text):
            raise InputError(f"{quoted(word)}: write KEY=VALUE with no spaces, as in target=2ms")
        if key in values:
            raise InputError(f"{quoted(key)} is given twice; keep one")
        if text.startswith("[") and text.endswith("]"):
            values[key] = [item.strip() for item in text[1:-1].split(",")]
        else:
            values[key] = None if text in ("default", "null") else text
    return values
