"""Counters that are read as columns, against the messages that hold them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from p4price.proto import p4runtime_pb2 as p4rt
from p4price.targets.p4runtime.counters import CounterPoll

INT64 = st.integers(0, 2) | st.integers(0, 2**63 - 1)
COUNTS = st.dictionaries(
    st.tuples(st.integers(1, 2**32 - 1), INT64), st.tuples(INT64, INT64), min_size=1
)


def reply(counts, *, omits_zero=False):
    message = p4rt.ReadResponse()
    for (counter_id, index), (packets, size) in counts:
        entry = message.entities.add().counter_entry
        entry.counter_id, entry.index.index = counter_id, index
        if packets or size or not omits_zero:
            entry.data.packet_count, entry.data.byte_count = packets, size
    return message.SerializeToString()


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(COUNTS)
def test_a_poll_reads_replies_in_any_form(counts):
    poll, items = CounterPoll(7, list(counts)), list(counts.items())
    for replies in (
        reply(items),
        reply(items[::-1]),
        reply(items[:1]) + reply(items[1:]),
        reply(items, omits_zero=True),
    ):
        assert poll.counts(replies) == list(counts.values())
    with pytest.raises(KeyError):
        poll.counts(reply(items[1:]))
