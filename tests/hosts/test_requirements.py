"""`unavailable`, and so `doctor`, names each program that loading would miss."""

import shutil

import pytest

from p4price_hosts.tcp import requirements


@pytest.mark.parametrize(("tool", "package"), [("clang", "clang"), ("cc", "gcc")])
def test_a_missing_compiler_is_named(monkeypatch, tmp_path, tool, package):
    monkeypatch.setattr(requirements, "_kernel", lambda: (6, 1))
    monkeypatch.setattr(requirements, "_KERNEL_TYPES", tmp_path)
    monkeypatch.setattr(shutil, "which", lambda name: None if name == tool else name)
    assert requirements.unavailable() == f"{tool} is not installed: sudo apt-get install {package}"
