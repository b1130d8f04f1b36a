"""The messages that we pack ourselves, against protobuf's own."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from p4.v1 import p4runtime_pb2 as p4rt

from p4price.switch import Count
from p4price.targets.p4runtime import wire

INT64 = st.integers(0, 2**63 - 1)


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(1, 2**32 - 1), INT64, INT64, INT64)
def test_a_counter_is_packed_and_unpacked_as_protobuf_does(counter_id, index, packets, size):
    data = {"packet_count": packets, "byte_count": size}
    entry = {"counter_id": counter_id, "index": {"index": index}, "data": data}
    entity, count = p4rt.Entity(counter_entry=entry), Count(packets, size)
    assert p4rt.Entity.FromString(wire.pack_counter(counter_id, index, count)) == entity
    assert wire.unpack_counter(entity.SerializeToString()) == ((counter_id, index), count)


@pytest.mark.parametrize("damaged", ["0a 02 00", "0a", "08 80", "15 0000", "0b 00", "00 00"])
def test_a_damaged_message_is_refused(damaged):
    with pytest.raises((IndexError, ValueError)):
        list(wire.fields(bytes.fromhex(damaged)))


def test_fields_of_a_fixed_size_are_skipped():
    assert list(wire.fields(bytes.fromhex("09 0000000000000000 15 00000000 18 9601"))) == [(3, 150)]


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.dictionaries(st.tuples(st.integers(1, 2**32 - 1), INT64), st.tuples(INT64, INT64)))
def test_a_poll_reads_replies_in_any_order(counts):
    entities = [
        {
            "counter_entry": {
                "counter_id": counter_id,
                "index": {"index": index},
                "data": {"packet_count": packets, "byte_count": size},
            }
        }
        for (counter_id, index), (packets, size) in counts.items()
    ]
    poll = wire.CounterPoll(7, list(counts))
    asked = p4rt.ReadRequest.FromString(poll.request)
    assert (asked.device_id, len(asked.entities)) == (7, len(counts))
    for order in (entities, entities[::-1]):
        reply = p4rt.ReadResponse(entities=order).SerializeToString()
        assert poll.counts(reply) == list(counts.values())
