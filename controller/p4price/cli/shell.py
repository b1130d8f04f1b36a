"""`p4price shell`."""

import os
import sys
from typing import Annotated

import typer

from p4price.base.addresses import split_address
from p4price.cli.operating import NetworkFile
from p4price.errors import InputError, P4PriceError

# `python -m` would also import from the user's folder, which may hold anything.
_START = (
    "import sys; sys.path[:] = filter(None, sys.path); import runpy; "
    "runpy.run_module('p4runtime_sh', run_name='__main__', alter_sys=True)"
)


def shell(
    network: NetworkFile,
    switch: Annotated[
        str | None, typer.Argument(help="The switch's name, if the file has several.")
    ] = None,
    write: Annotated[
        bool,
        typer.Option("--write", help="Take the switch from its controller until the shell ends."),
    ] = False,
) -> None:
    """Open p4runtime-shell on a switch, beside its controller."""
    from p4price.base.problems import listed, quoted, suggestion
    from p4price.connect import watch
    from p4price.settings import load_network
    from p4price.targets.p4runtime.election import FIRST_ID, standby_id

    switches = load_network(network).switches
    if switch is None and len(switches) > 1:
        raise InputError(f"name one of the switches: {listed(switches)}")
    name = switch or next(iter(switches))
    if name not in switches:
        raise InputError(f"there is no switch {quoted(name)}; {suggestion(name, switches)}")
    settings = switches[name]
    if settings.tls and settings.tls.server_name:
        raise InputError(
            f"{name}: p4runtime-shell has no 'server_name'; "
            "give the name on the switch's certificate as its address"
        )
    with watch(settings, name) as client:
        client.stand_by()
        election_id = max(client.bid.highest, FIRST_ID) + 1 if write else standby_id()
        if not client.has_any_pipeline():
            raise P4PriceError(f"{client.label} has no program; load it with `p4price control`.")

    options = {
        "grpc-addr": settings.address,
        "device-id": settings.device_id,
        "election-id": "{},{}".format(*divmod(election_id, 1 << 64)),
    }
    flags = []
    if tls := settings.tls:
        options |= {"cacert": tls.ca, "cert": tls.cert, "private-key": tls.key}
        flags = ["--ssl"]
    flags += [f"--{key}={value}" for key, value in options.items() if value is not None]
    # Unlike us, it would try to reach the switch through a web proxy.
    environment = os.environ | {"no_grpc_proxy": split_address(settings.address)[0]}
    os.execve(sys.executable, [sys.executable, "-c", _START, *flags], environment)
