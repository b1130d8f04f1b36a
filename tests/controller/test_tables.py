"""The lookup tables against the formulas that they stand for, over their whole range."""

import numpy as np
import pytest

from p4price.mechanisms.lookups import static_entries, to_log_gain
from p4price.pipeline import load_pipeline
from p4price.targets.p4runtime.schema import Schema

STEP = 1 / 65535


def expand(table, bits, column=0):
    """The table's result for every key, and -1 where it misses."""
    values = np.full(1 << bits, -1)
    entries = [entry for entry in static_entries() if entry.table == table]
    for entry in sorted(entries, key=lambda entry: entry.match[0].length):
        low, length = entry.match[0]
        values[low : low + (1 << (bits - length))] = entry.params[column]
    return values


@pytest.fixture(scope="module")
def log_levels():
    return expand("level_to_log", 24)


@pytest.fixture(scope="module")
def marks():
    return np.maximum(expand("price_to_chance", 16), 0) * STEP


def test_every_level_is_within_one_percent(log_levels):
    assert log_levels[0] == -1
    assert np.abs(2 ** (log_levels[1:] / 1024) / np.arange(1, 1 << 24) - 1).max() < 0.01


def test_every_chance_is_within_one_percent_or_one_step(marks):
    exact = 1 - np.exp(-(2 ** (np.arange(1 << 16) / 1024 - 32)))
    assert (np.abs(marks - exact) <= np.maximum(0.01 * exact, STEP)).all()
    assert marks[-1] == 1


# Per µs: gamma 0.006 at 1 Mb/s, the tuner's usual slope, and gamma 0.83 at 400 Gb/s.
@pytest.mark.parametrize("gain", [4.95e-7, 2.5e-5, 3.3e-3, 27.4])
def test_the_tables_together_stay_within_one_percent(log_levels, marks, gain):
    levels = np.unique(np.geomspace(1, (1 << 24) - 1, 200_000).astype(int))
    exact = 1 - np.exp(-gain * levels)
    looked_up = marks[log_levels[levels] + to_log_gain(gain)]
    assert (np.abs(looked_up - exact) <= 0.01 * exact + STEP).all()


def test_every_wait_has_a_bucket_no_wider_than_an_eighth():
    buckets = expand("delay_buckets", 24)
    assert buckets[0] == 0
    assert set(np.unique(np.diff(buckets))) == {0, 1}
    edges = np.flatnonzero(np.diff(buckets)) + 1
    assert (np.diff(edges) <= np.maximum(1, edges[:-1] / 8)).all()


def test_the_entries_fit_their_tables():
    p4info = Schema(load_pipeline().p4info_path.read_text()).p4info
    for table in p4info.tables:
        assert sum(entry.table == table.preamble.name for entry in static_entries()) <= table.size
