"""Runs the one PTF suite, under stock ptf, on each real-time target."""

import re
import subprocess
import sys

import pytest

from p4price.base.resources import resource


@pytest.mark.root
@pytest.mark.parametrize("target", ["builtin", pytest.param("bmv2", marks=pytest.mark.bmv2)])
def test_ptf_suite(target):
    suite = resource("ptf_tests")
    bench = [sys.executable, suite / "bench.py", target, "--fail-skipped"]
    done = subprocess.run(bench, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout[-8000:]
    written = sum(path.read_text().count("def runTest") for path in suite.glob("*.py"))
    assert re.search(rf"^Ran {written} tests", done.stdout, re.MULTILINE), done.stdout[-8000:]
