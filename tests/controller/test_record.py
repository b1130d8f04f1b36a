"""A record that cannot be read says why."""

import json
import zlib
from types import SimpleNamespace

import pytest

from p4price.control.record import read_record
from p4price.errors import P4PriceError


def switch_with(packed):
    return SimpleNamespace(label="s1", read_record=lambda: packed)


def test_a_law_that_is_not_installed_is_named():
    ports = {2: {"rate": "1Gbit", "queue": {"law": "cutoff", "above": "3ms"}}}
    record = {"format": 1, "forwarding": [], "names": [], "digest": "", "ports": ports}
    with pytest.raises(P4PriceError, match=r"unknown law 'cutoff'.*Install the law"):
        read_record(switch_with(zlib.compress(json.dumps(record).encode())))


def test_other_bytes_are_called_damaged():
    with pytest.raises(P4PriceError, match="is damaged"):
        read_record(switch_with(b"junk"))
