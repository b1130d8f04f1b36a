from ipaddress import ip_network

import pytest

from p4price.errors import InputError
from p4price.settings import Port, load_network


@pytest.fixture
def load(tmp_path):
    def load_switch(body):
        path = tmp_path / "n.yaml"
        path.write_text(f"switches:\n  s1:\n    address: 127.0.0.1:9559\n    {body}\n")
        return load_network(path).switches["s1"]

    return load_switch


def test_port(load):
    port = load("ports: {2: {rate: 50 Mbps, queue: {law: SBRM, gamma: 6e-3, b0: -5}}}").ports[2]
    assert (port.rate, port.queue.law, port.queue.gamma, port.queue.b0) == (5e7, "sbrm", 0.006, -5)


@pytest.mark.parametrize("mac", ["10:20:30:40:50:09", "10-20-30-40-50-9", "1020.3040.5009"])
def test_route(load, mac):
    (route,) = load(f"routes: [{{prefix: fd00::/64, port: 0, next_hop: {mac}}}]").routes
    assert (route.prefix, route.port) == (ip_network("fd00::/64"), 0)
    assert route.next_hop == 0x102030405009


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"rate": 50e6}, 625_000),
        ({"rate": 64e3}, 2 * 1514),
        ({}, 1000 * 1514),
        ({"rate": 50e6, "buffer": "20ms"}, 125_000),
        ({"rate": 50e6, "buffer": "64kB"}, 64_000),
        ({"buffer": "10 packets", "mtu": 9000}, 90_140),
    ],
)
def test_buffer_bytes(settings, expected):
    assert Port(**settings).buffer_bytes == expected


def queue(text):
    return f"ports: {{2: {{rate: 1Mbit, queue: {{{text}}}}}}}"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("wires: [[1, 2], [2, 3]]", "port 2 is in two wires"),
        ("wires: [[1, 1]]", "to itself"),
        ("wires: [1, 2]", r"exactly two, such as \[1, 2\]"),
        ("wires: [[1, 511]]", "outside the range 0 to 510"),
        ("address: 127.0.0.1:9560", "repeated key, first given on line 3"),
        ("device-id: 1", "did you mean 'device_id'"),
        ("device_id: yes", "expected a whole number"),
        ("routes: [{prefix: 10.0.0.1/24, port: 1}]", "write 10.0.0.0/24"),
        ("routes: [{prefix: 10.0.0.0/8, port: 1}, {prefix: 10.0.0.0/8, port: 2}]", "two routes"),
        ("routes: [{prefix: 10.0.0.0/8, port: 1, next_hop: 10.0.0.1}]", "a MAC address"),
        ("routes: [{prefix: 10.0.0.0/8}]", "port: this key is required"),
        ("ports: {2: {}, 02: {}}", "a port number"),
        ("ports: {2: {rate: }}", "not an empty value"),
        ("ports: {2: {rate: 0Mbit}}", "outside the range"),
        ("ports: {2: {rate:1Mbit}}", "a space after the key: 'rate: 1Mbit'"),
        ("ports: {2: {bandwidth: 1Mbit}}", "did you mean 'rate'"),
        ("ports: {2: {buffer: 10ms}}", "needs a rate"),
        ("ports: {2: {buffer: 1kB}}", "at least 1514B"),
        ("ports: {2: {rate: 1Mbit, buffer: 2MB}}", "takes 16s to drain"),
        ("ports: {2: {queue: {law: sbrm}}}", "a law needs a rate"),
        (queue("target: 2ms"), "add 'law: sbrm'"),
        (queue("law: sbmr"), "did you mean 'sbrm'"),
        (queue("k: 2"), "add 'service: rd'"),
        (queue("service: tmd, d: 5ms"), "tmd has no 'd'"),
        (queue("service: rd, flush: no"), "rd has no 'flush'"),
        (queue("service: rd, d: 100ms"), "d is 100ms and the buffer holds only 100ms"),
        (queue("service: rd, d: 10"), "unit"),
        (queue("service: rd, k: 0"), "outside the range"),
        (queue("service: rd, law: REM4"), "rem4 cannot run with rd: it needs the DSCP"),
        (queue("service: rd, delay_dscps: []"), "at least one DSCP"),
        (queue("service: rd, delay_dscps: [4, 64]"), "outside the range 0 to 63"),
        (queue("service: rd, delay_dscps: [0xb8]"), "as a TOS byte, it holds DSCP 46"),
        (queue("law: rd"), "rd is a service, not a law; write 'service: rd'"),
        (queue("service: rd, delay_dscps: [0]"), "DSCP 0 is unmarked traffic"),
        (queue("service: rd, delay_dscps: [voice]"), "a name such as ef"),
        (queue("service: rd, law: sbrm, observe: yes"), "cannot be tried"),
        (queue("observe: yes"), "without a law"),
        ("ports: {2: {queue: {service: tmd}}}", "tmd needs a rate"),
        ("ports: {2: {rate: 1Mbit, buffer: 1 packet, queue: {service: tmd}}}", "at least two"),
        (queue("law: sbrm, target: 2ms, gamma: 0.1"), "either 'target' or"),
        (queue("law: sbrm, b0: 5"), "'b0' needs 'gamma'"),
        (queue("law: sbrm, gamma: 0.1, b0: -661"), "within 660 of zero"),
        (queue("law: sbrm, target: 2s"), "the buffer holds only 100ms"),
    ],
)
def test_mistakes_name_their_line_and_fix(load, body, message):
    with pytest.raises(InputError, match=rf"n\.yaml:4: switches\.s1\..*{message}"):
        load(body)


@pytest.mark.parametrize(
    ("text", "dscps"),
    [("[4, EF, nqb]", (4, 45, 46)), ("46", (46,)), ("[af41, cs5, 34]", (34, 40))],
)
def test_dscps_go_by_number_or_name(load, text, dscps):
    settings = load(queue(f"service: rd, delay_dscps: {text}")).ports[2].queue
    assert settings.class_d_dscps == dscps
    assert settings.model_dump(mode="json", warnings="error")["delay_dscps"] == list(dscps)


def test_two_names_for_one_device(load):
    with pytest.raises(InputError, match=r":5: .*'s1' has the same address"):
        load("device_id: 1\n  s2: {address: 127.0.0.1:9559}")


def test_route_limit(load):
    routes = [f"{{prefix: 10.{n // 256}.{n % 256}.0/24, port: 1}}" for n in range(4097)]
    assert len(load(f"routes: [{', '.join(routes[1:])}]").routes) == 4096
    with pytest.raises(InputError, match="4097 IPv4 routes; the limit is 4096"):
        load(f"routes: [{', '.join(routes)}]")


@pytest.mark.parametrize(
    ("queue", "message"),
    [
        ("{law: vq, gamma: 0.1}", "vq has no 'gamma'; it takes target, limit, theta"),
        ("{law: rem, rule: pc1, alpha: 0.1}", "rem with rule pc1 has no 'alpha'"),
        ("{law: sbrm, phi: 2}", "sbrm with rule pc2 has no 'phi'"),
        ("{law: epf, b0: -1}", "cannot be negative"),
        ("{law: epf, b0: 2, target: 2ms}", "'target' sets 'b0'"),
        ("{law: rem, phi: 1}", "outside the range"),
        ("{law: red, min_th: 5}", "together"),
        ("{law: red, min_th: 5, max_th: 5}", "must be above 'min_th'"),
        ("{law: load, t_avg: 1}", "unit"),
        ("{law: sbrm, classic: same, classic_rtt: 9ms}", "classic: same"),
        ("{law: rem, phi: 1.001, gamma: 0.0001}", "can hold a gamma from 0.000313"),
        ("{rule: pc3}", "without a law"),
    ],
)
def test_a_law_takes_only_its_own_keys(tmp_path, queue, message):
    path = tmp_path / "network.yaml"
    path.write_text(f"switches:\n  s1:\n    ports:\n      2: {{rate: 9Mbit, queue: {queue}}}\n")
    with pytest.raises(InputError, match=message) as refusal:
        load_network(path)
    assert "network.yaml:4" in str(refusal.value)
