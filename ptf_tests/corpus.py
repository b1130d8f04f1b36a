"""A seeded corpus must leave the switch byte for byte as it left BMv2.

To record it again after a change to the pipeline:

    python ptf_tests/bench.py bmv2 corpus -t record=True
"""

import random
from pathlib import Path

from ptf import testutils
from scapy.layers.inet import checksum
from scapy.utils import RawPcapReader, RawPcapWriter

from frames import ip_frames, other_frames, with_price
from p4price.targets.traffic.bmv2 import Bmv2Manager
from p4price_lab.ptfkit import TOP_PRICE, PipelineTest, port_at

RECORDED = Path(__file__).with_name("recorded")
SEED = 1
FRAMES = 600
_ETHERNET = 1
_SHORTEST = 24  # Linux discards a frame that ends in its VLAN tags


def corpus():
    """Sound frames of every shape, and the same with damaged, cut or padded headers."""
    chance = random.Random(SEED)
    shapes = other_frames()
    for ecn in range(4):
        shapes += ip_frames(ecn=ecn, dscp=chance.randrange(64), ttl=chance.choice([2, 64, 255]))
    shapes += [with_price(version, price) for version in (4, 6) for price in (0, 65535)] * 4
    yield from ip_frames(ttl=1)
    small = [frame for frame in shapes if _SHORTEST <= len(frame) < 200]
    for _ in range(FRAMES):
        frame = bytearray(chance.choice(small))
        for _ in range(chance.randrange(3)):
            frame[chance.randrange(min(len(frame), 70))] = chance.randrange(256)
        if chance.random() < 0.7:
            mend_ipv4_checksum(frame)
        if chance.random() < 0.15:
            frame = frame[: chance.randint(_SHORTEST, len(frame))]
        elif chance.random() < 0.15:
            frame += chance.randbytes(chance.randrange(20))
        yield bytes(frame)


def mend_ipv4_checksum(frame):
    """Lets damage to other fields get past the checksum."""
    if frame[12:14] == b"\x08\x00" and len(frame) >= 34:
        frame[24:26] = bytes(2)
        frame[24:26] = checksum(bytes(frame[14 : 14 + 4 * (frame[14] & 15)])).to_bytes(2, "big")


def read(name):
    with RawPcapReader(str(RECORDED / f"{name}.pcap")) as pcap:
        return [frame for frame, _ in pcap]


def write(name, frames):
    with RawPcapWriter(str(RECORDED / f"{name}.pcap"), linktype=_ETHERNET) as pcap:
        pcap.write_header(None)
        for frame in frames:
            pcap.write_packet(frame, sec=0, usec=0)


class CorpusLeavesAsFromBmv2(PipelineTest):
    def runTest(self):
        priced = port_at(5000, TOP_PRICE | {"not_ect": "pass"})
        top_bits = {"law": "rem4", "rule": "pc2", "gamma": 100, "b0": -1000, "not_ect": "pass"}
        four_bits = port_at(5000, top_bits)
        routes = [
            {"prefix": "198.51.0.0/16", "port": 2, "next_hop": "02:00:00:00:01:01"},
            {"prefix": "2001:db8:1::/48", "port": 2, "next_hop": "02:00:00:00:01:02"},
            {"prefix": "0.0.0.0/1", "port": 2},
        ]
        record = testutils.test_param_get("record", False)
        if record:
            self.assertIsInstance(self.connection.manager, Bmv2Manager, "record from BMv2 only")
            write("input", corpus())
        for name, port, forwarding in [
            ("wired-priced", priced, {"wires": [[1, 2]]}),
            ("wired-rem4", four_bits, {"wires": [[1, 2]]}),
            ("routed", {}, {"routes": routes}),
            ("routed-priced", priced | {"mac": "02:00:00:00:02:02"}, {"routes": routes}),
        ]:
            self.configure({2: port}, **forwarding)
            if record:
                write(name, self.exchange(1, read("input"))[2])
            self.expect(1, read("input"), {2: read(name)})
