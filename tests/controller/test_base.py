"""The helpers that every package shares, and the root of the command line."""

import os
import signal
import subprocess
import sys

import pytest

from p4price.base.addresses import split_address
from p4price.base.processes import Child
from p4price.errors import P4PriceError
from support.waiting import eventually

CHILD = """
import time
from p4price.errors import InputError

def double(parent):
    parent.send(2 * parent.recv())
    time.sleep(60)

def refuse(parent):
    raise InputError("no such thing")
"""


@pytest.fixture
def importable(tmp_path, monkeypatch):
    (tmp_path / "a_child.py").write_text(CHILD)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("text", "default", "parts"),
    [
        ("switch-1:9559", None, ("switch-1", 9559)),
        ("[::1]:1", None, ("::1", 1)),
        ("::1", 7, ("::1", 7)),
        (":65535", 7, ("", 65535)),
    ],
)
def test_addresses(text, default, parts):
    assert split_address(text, default_port=default) == parts


@pytest.mark.parametrize("text", ["host", ":1", "::1:1", "[::1]", "h:0", "h:65536", "h:+1", "h:"])
def test_bad_addresses(text):
    with pytest.raises(ValueError, match="port"):
        split_address(text)


def test_a_childs_error_is_told_without_a_traceback(importable):
    with Child("the child", "a_child:refuse") as child, pytest.raises(P4PriceError) as caught:
        child.receive(patient=True)
    assert str(caught.value) == "the child stopped with status 1:\nno such thing"


def test_a_tied_child_dies_with_a_parent_that_is_killed(importable):
    parent = (
        "import os; from p4price.base.processes import Child; "
        "child = Child('it', 'a_child:double', tied=True); child.send(21); "
        "print(child.receive(), child.pid, flush=True); os.kill(os.getpid(), 9)"
    )
    done = subprocess.run([sys.executable, "-c", parent], cwd=importable, capture_output=True)
    answer, pid = map(int, done.stdout.split())
    assert (answer, done.returncode) == (42, -signal.SIGKILL)
    eventually(lambda: not os.path.exists(f"/proc/{pid}/exe"))


@pytest.mark.parametrize("command", ["switch", "control"])
def test_a_command_outside_the_lab_does_not_import_it(command):
    program = "import sys; sys.modules['p4price_lab'] = None; from p4price.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", program, command, "-h"], capture_output=True)
    assert done.returncode == 0, done.stderr
