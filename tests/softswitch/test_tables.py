"""Lookups against a search of every entry, through programs/lookup.p4."""

import json
import random
import struct

import pytest

from p4price.errors import InputError
from p4price.switch import Cell, Change, Entry, Prefix, Update
from p4price_switch.core import Core
from p4price_switch.schema import Call, Range, Rule, Ternary
from support.softswitch import program


@pytest.fixture
def core():
    return Core(program("lookup"))


def look_up(core, zone=0, address=0, port=0, kind=0):
    query = struct.pack("!H", zone) + address.to_bytes(16, "big") + struct.pack("!HB", port, kind)
    answer = struct.unpack("!HHHB", core.process(query, 0)[1])
    return dict(zip(("route", "rule", "fixed", "hit"), answer, strict=True))


@pytest.mark.parametrize(("bits", "keys"), [(4, 2), (9, 1), (32, 1), (51, 2), (128, 1), (128, 2)])
def test_the_longest_prefix_wins_as_entries_come_change_and_go(bits, keys):
    """The widths reach each kind of index, and the widest key that the first two take."""
    source = json.loads(program("lookup"))
    (query,) = (item for item in source["header_types"] if item["name"] == "query_t")
    query["fields"][2:3] = [["unused", 128 - bits, False], ["address", bits, False]]
    (table,) = (item for item in source["pipelines"][0]["tables"] if item["name"] == "routes")
    del table["key"][keys:]
    core = Core(json.dumps(source))
    rng = random.Random(1)
    # Addresses that share long prefixes, so that entries nest deeply.
    roots = [0, 2**bits - 1, rng.getrandbits(bits)]

    def address():
        return rng.choice(roots) ^ rng.getrandbits(rng.randint(0, bits))

    routes = {}
    for value in range(1, 1000):
        length = rng.randint(0, bits)
        match = (Prefix(address() >> bits - length << bits - length, length), rng.choice([0, 4095]))
        match = match[:keys]
        if routes and rng.random() < 0.3:
            match = rng.choice(list(routes))
        change = rng.choice([Change.MODIFY, Change.DELETE]) if match in routes else Change.INSERT
        core.write([Update(change, Entry("routes", match, "route", (value,)))])
        routes[match] = value
        if change is Change.DELETE:
            del routes[match]

        zone, wanted = rng.choice([0, 1, 4095]), address()
        hits = [
            (prefix.length, result)
            for (prefix, *where), result in routes.items()
            if where in ([], [zone]) and (prefix.value ^ wanted) >> bits - prefix.length == 0
        ]
        answer = look_up(core, zone, wanted)
        assert (answer["hit"], answer["route"]) == ((1, max(hits)[1]) if hits else (0, 0))
    assert {entry.match: entry.params[0] for entry in core.read_entries("routes")} == routes


@pytest.mark.parametrize("with_default_route", [False, True])
def test_subnets_far_from_zero_are_found_up_to_their_edges(with_default_route):
    """The index is finest around the bits that the entries share, and searches elsewhere."""
    source = json.loads(program("lookup"))
    (query,) = (item for item in source["header_types"] if item["name"] == "query_t")
    query["fields"][2:3] = [["unused", 96, False], ["address", 32, False]]
    (table,) = (item for item in source["pipelines"][0]["tables"] if item["name"] == "routes")
    del table["key"][1:]
    core = Core(json.dumps(source))
    subnets = {0x0A020000 + 0x300 * index: index + 2 for index in range(300)}
    routes = [(Prefix(start, 24), value) for start, value in subnets.items()]
    routes += [(Prefix(0, 0), 1)] * with_default_route
    core.write([Update(Change.INSERT, Entry("routes", (p,), "route", (v,))) for p, v in routes])
    for address in (0, 2**32 - 1, *(start + by for start in subnets for by in (-1, 0, 255, 256))):
        expected = subnets.get(address & ~255, int(with_default_route))
        assert look_up(core, address=address)["route"] == expected


def test_the_highest_priority_wins(core):
    rng = random.Random(2)
    rules = []
    for priority in rng.sample(range(1, 2**31), 60):
        mask, kind = rng.getrandbits(12) & 0x813, rng.choice([Ternary(0, 0), Ternary(7, 255)])
        ports = Range(*sorted(rng.randrange(20) * 3449 for _ in range(2)))
        match = (Ternary(rng.getrandbits(12) & mask, mask), ports, kind)
        rules.append(Rule(match, Call("rule", (len(rules) + 1,)), priority))
        core.tables["rules"].insert(rules[-1])
    for gone in rules[40:]:
        core.tables["rules"].delete(gone.match, gone.priority)
    for _ in range(1000):
        zone, kind = rng.getrandbits(12), rng.choice([6, 7])
        port = max(0, rng.randrange(20) * 3449 + rng.randint(-1, 1))
        hits = [
            (priority, call.params[0])
            for (zones, ports, kinds), call, priority, *_ in rules[:40]
            if zone & zones.mask == zones.value
            and ports.low <= port <= ports.high
            and kind & kinds.mask == kinds.value
        ]
        assert look_up(core, zone, 0, port, kind)["rule"] == max(hits, default=(0, 0))[1]


def test_the_first_const_entry_wins(core):
    assert [look_up(core, kind=kind)["fixed"] for kind in (0x11, 0x12, 0x21, 0x22)] == [1, 2, 3, 4]


def test_a_default_action_can_be_changed_and_restored(core):
    core.tables["fixed"].set_default(Call("fix", (9,)))
    assert look_up(core)["fixed"] == 9
    core.tables["fixed"].set_default(None)
    assert look_up(core)["fixed"] == 4


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (Entry("nowhere", (1,), "route"), "no table 'nowhere'"),
        (Entry("routes", (Prefix(0, 0),), "route", (1,)), "2 keys, not 1"),
        (Entry("routes", (5, 0), "route", (1,)), "'address' is an lpm key"),
        (Entry("routes", (Prefix(1, 127), 0), "route", (1,)), "outside its mask"),
        (Entry("routes", (Prefix(0, 129), 0), "route", (1,)), "no prefix of 129"),
        (Entry("routes", (Prefix(0, 0), 4096), "route", (1,)), "12 bits of 'zone'"),
        (Entry("routes", (Prefix(0, 0), 0), "route", (-1,)), "16 bits of 'value'"),
        (Entry("routes", (Prefix(0, 0), 0), "route"), "takes 1 parameters"),
        (Entry("routes", (Prefix(0, 0), 0), "rule", (1,)), "no action 'rule'"),
    ],
)
def test_a_bad_entry_is_refused_and_changes_nothing(core, entry, message):
    with pytest.raises(InputError, match=message):
        core.write([Update(Change.INSERT, entry)])
    assert (core.read_entries("routes"), look_up(core)["hit"]) == ([], 0)


@pytest.mark.parametrize("cell", [Cell("sent", 512), Cell("sent", -1), Cell("unknown", 0)])
def test_a_cell_that_does_not_exist_is_refused(cell):
    with pytest.raises(InputError, match=cell.counter):
        Core(program("relay")).read_counters([cell])
