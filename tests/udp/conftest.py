"""`p4price send` and `p4price recv` as processes, in an empty folder."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
# Root, with every capability gone, is as good as any user.
POWERLESS = ["setpriv", "--bounding-set", "-all", "--inh-caps", "-all"] * (os.geteuid() == 0)
COMMAND = [*POWERLESS, sys.executable, "-c", "from p4price.cli import main; main()"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def start(folder):
    with ExitStack() as stack:

        def start(*words, command=COMMAND, **how):
            process = stack.enter_context(subprocess.Popen([*command, *words], **PIPES | how))
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def listen(start):
    """Starts recv on a free port, and gives the process and its address."""

    def listen(*words, host="", **how):
        process = start("recv", "--listen", f"{host}:0", *words, **how)
        line = process.stderr.readline().decode()
        host, port = re.fullmatch(r"listening on \[?(.*?)]?:(\d+)\n", line).groups()
        return process, (host, int(port))

    return listen
