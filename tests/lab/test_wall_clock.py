"""A run's figures do not depend on the wall clock. A preloaded library steps it."""

import subprocess
import time
from pathlib import Path

import pytest

from support.lab import Outcome

SCENARIO = """
duration: 2s
warmup: 0.2s
topology: {kind: dumbbell, rate: 10Mbit, rtts: 20ms, queue: {law: sbrm}}
flows:
  - {name: udp, from: sender1, to: receiver, traffic: constant, rate: 2Mbit}
  - {name: call, from: sender1, to: receiver, traffic: voice}
"""


@pytest.mark.root
def test_steps_of_the_wall_clock_change_no_delay(tmp_path, monkeypatch):
    source, shim = Path(__file__).with_name("stepped_clock.c"), tmp_path / "stepped_clock.so"
    settings = ["-DSTEP_S=-30", f"-DSINCE_S={int(time.time())}"]
    subprocess.run(["cc", "-shared", "-fPIC", *settings, source, "-o", shim], check=True)
    monkeypatch.setenv("LD_PRELOAD", str(shim))
    outcome = Outcome(SCENARIO)
    for name in ("udp", "call"):
        # 10 ms one way, and up to 0.9 ms to send a frame. One misdated packet would add seconds.
        assert 10 <= outcome.flow(name)["delay_ms"]["mean"] < 14
