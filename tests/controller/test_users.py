"""Root, the user who typed sudo, and a stranger, in a network namespace of their own."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.operating import VQ, network_text, switch_entry
from support.softswitch import SWITCH, started

pytestmark = pytest.mark.root

P4PRICE = Path(sys.executable).with_name("p4price")
OWNER, STRANGER, GUEST = 41001, 41002, 41003
SUDO = ["env", f"SUDO_UID={OWNER}", f"SUDO_GID={OWNER}"]
ALONE = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
LINK = ["sh", "-c", 'ip link add p1 type veth peer name p2 && exec "$@"', "sh"]

# Stock gRPC. Each call that changes something is tried with a request that changes nothing.
CALLS = """
import grpc, sys
channel = grpc.insecure_channel(sys.argv[1], [("grpc.enable_http_proxy", 0)])
for method in sys.argv[2:]:
    try:
        list(channel.stream_stream(method)(iter([b"\\x08\\x01"]), timeout=30))
        print("OK")
    except grpc.RpcError as error:
        print("refused" if "not open to" in error.details() else "OK")
"""
WRITES = [
    *(f"/p4.v1.P4Runtime/{m}" for m in ("Write", "SetForwardingPipelineConfig", "StreamChannel")),
    *(f"/p4price.TrafficManager/{method}" for method in ("SetPort", "SetQueues")),
]
READS = ["/p4.v1.P4Runtime/Read", "/p4price.TrafficManager/GetStats"]


def as_user(user):
    """It may read every file, since the checkout may be in root's home."""
    keep = [f"--{kind}-caps=+dac_read_search" for kind in ("inh", "ambient")]
    return ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", *keep]


def run(command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


@contextmanager
def sudo_switch(*flags):
    """Gives the way into its namespace."""
    with started([*ALONE, *LINK, *SUDO, *SWITCH, "-i", "1@p1", "-i", "2@p2", *flags]) as (
        one,
        line,
    ):
        assert line.startswith("listening"), one.stderr.read()
        yield ["nsenter", f"--net=/proc/{one.pid}/ns/net"]


@pytest.fixture
def network():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are root's alone
        path = Path(folder, "network.yaml")
        path.write_text(network_text(s1=switch_entry("127.0.0.1:9559")))
        for owned in (path.parent, path):
            os.chown(owned, OWNER, OWNER)
            owned.chmod(0o755)
        yield path


@contextmanager
def control(way_in, network):
    with started([*way_in, P4PRICE, "control", network, "--metrics=off"]) as (process, line):
        assert "configured" in line, line or process.stderr.read()
        yield process


def await_line(process, text):
    return next(line for line in process.stdout if text in line)


@pytest.mark.parametrize("address", ["127.0.0.1:9559", "[::1]:9559"])
def test_a_stranger_may_only_read(address):
    def answers(user):
        command = [*inside, *as_user(user), sys.executable, "-c", CALLS, address, *WRITES, *READS]
        return run(command).stdout.split()

    with sudo_switch("--grpc-server-addr", address) as inside:
        assert answers(STRANGER) == ["refused"] * 5 + ["OK"] * 2
        assert answers(OWNER) == ["OK"] * 7


def test_the_owner_can_name_a_guest():
    with sudo_switch("--allow-user", str(GUEST)) as inside:
        calls = [sys.executable, "-c", CALLS, "127.0.0.1:9559", WRITES[0]]
        assert run([*inside, *as_user(GUEST), *calls]).stdout == "OK\n"


def test_a_strangers_shell_is_refused(network):
    script = "te = table_entry['wires'](action='forward'); te.match['port'] = '1'; te.delete()\n"
    with sudo_switch() as inside, control([*inside, *as_user(OWNER)], network):
        shell = run(
            [*inside, *as_user(STRANGER), P4PRICE, "shell", network, "--write"], input=script
        )
    assert (shell.returncode, f"not open to user {STRANGER}" in shell.stderr) == (1, True)


def test_an_open_address_must_be_asked_for():
    command = [*ALONE, *SWITCH, "--grpc-server-addr"]
    for address in ("[::]:9559", "0.0.0.0:9559"):
        with started([*command, address]) as (process, line):
            assert line == ""
            assert (process.wait(10), "--allow-anyone" in process.stderr.read()) == (2, True)
    with started([*command, address, "--allow-anyone"]) as (_, line):
        assert line == "listening on 0.0.0.0:9559"


def test_what_sudo_writes_is_the_users(network):
    folder = network.with_suffix(".yaml.live")
    with sudo_switch() as inside, control([*inside, *SUDO], network):
        change = [P4PRICE, "set", network, "s1", "2", "limit=7"]
        assert run([*as_user(OWNER), *change]).returncode == 0
        assert "only the controller's user" in run([*as_user(STRANGER), *change]).stderr
        assert [path.stat().st_uid for path in (folder, *folder.iterdir())] == [OWNER] * 3
        assert stat.S_IMODE(next(folder.glob("*.sock")).stat().st_mode) == 0o600


def test_a_folder_that_root_kept_stops_no_edit_and_sudo_gives_it_back(network):
    folder = network.with_suffix(".yaml.live")
    shutil.copytree(Path(__file__).with_name("released"), folder)
    folder.chmod(0o755)
    with sudo_switch() as inside:
        with control([*inside, *as_user(OWNER)], network) as process:
            assert f"sudo chown -R {OWNER} {folder}" in await_line(process, "will not work")
            network.write_text(network_text(s1=switch_entry("127.0.0.1:9559", VQ | {"limit": 9})))
            assert "reloaded" in next(line for line in process.stdout if "entries" in line)
        with control([*inside, *SUDO], network):
            assert folder.stat().st_uid == OWNER
