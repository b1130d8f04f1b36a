"""A network namespace with a record of its own, for `p4price exec` and `p4price host`."""

import os
import subprocess
from contextlib import contextmanager

from support.priced_command import P4PRICE


class Host:
    def __init__(self, pid, folder):
        self.inside = ["nsenter", "-t", str(pid), "-n"]
        self.record = folder / "run"
        self.env = {key: value for key, value in os.environ.items() if not key.startswith("SUDO")}
        self.env["P4PRICE_RUN_DIR"] = str(self.record)

    def start(self, *command, **env):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([*self.inside, *command], env=self.env | env, text=True, **pipes)

    def run(self, *command, status=0, **env):
        with self.start(*command, **env) as process:
            out, err = process.communicate()
        assert process.returncode == status, err
        return out + err

    def settings(self):
        return self.run("sysctl", "-a", "-r", "^net.ipv4.tcp_(ecn|congestion|allowed)")


@contextmanager
def new_host(tmp_path):
    script = "ip link set lo up; echo 2 >/proc/sys/net/ipv4/tcp_ecn; echo; read _"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "-n", "sh", "-c", script], **pipes) as holder:
        holder.stdout.readline()
        host = Host(holder.pid, tmp_path)
        yield host
        if (host.record / "host.json").exists():
            host.run(P4PRICE, "host", "remove", "--force")
