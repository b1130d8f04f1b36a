"""Turns a run of format 1 into one of format 2.

Format 1 holds a scenario's text and rows without names. This module is all that its p4price knew
of them: column orders, defaults, routes and delay targets. So it imports none of today's.
"""

import heapq
import re
from decimal import Decimal
from itertools import pairwise
from typing import Any

import yaml

Data = dict[str, Any]

_FLOW_COLUMNS = {
    "samples": ("time_s", "received_bytes", "rtt_s"),
    "exchanges": ("start_s", "size_bytes", "duration_s"),
    "datagrams": ("sent", "received", "mean_delay_s", "p99_delay_s"),
    "views": (
        *("time_s", "mode", "capacity_bps", "available_bps"),
        *("gamma", "least_rtt_s", "timeouts"),
    ),
    "levels": ("time_s", "level", "target_bps", "reported", "lost"),
    "calls": ("arrival_s", "holding_s", "decided_s", "admitted"),
}
_RENAMED_LINK_COLUMNS = {"time": "time_s", "d": "d_s"}
_DELAY_EDGES_US = [*range(8), *(n << octave for octave in range(21) for n in range(8, 16)), 1 << 24]
_MAX_FLOWS = 100_000

_SCENARIO: Data = {
    **{"name": "scenario", "description": "", "warmup": 0.0, "seed": 1, "mtu": 1500, "ip": 4},
    **{"accurate_ecn": True, "weight_scale": 1.0, "hosts": (), "switches": ()},
}
_LINK: Data = {"rate": None, "delay": 0.0, "buffer": None, "trusted": True}
_QUEUE: Data = {
    **{"law": "none", "not_ect": "drop", "classic": "same", "observe": False, "ecn": True},
    **{"service": "fifo", "count_flows": False},
    **dict.fromkeys(("target", "rule", "gamma", "b0", "max_rtt", "alpha", "delta", "period")),
    **dict.fromkeys(("theta", "phi", "limit", "min_th", "max_th", "max_p", "wq", "spacing")),
    **dict.fromkeys(("t_avg", "rho0", "a", "drop_above", "classic_rtt", "classic_weight")),
    **dict.fromkeys(("k", "d", "k_range", "d_range", "d_loss", "delay_dscps", "flush")),
    **dict.fromkeys(("update", "expiry", "count_acks")),
}
_FLOW: Data = {
    **{"count": 1, "start": 0.0, "stagger": 0.0, "class": "rate", "traffic": "bulk"},
    **{"sender": "price", "transport": "tcp", "weight": 1.0, "k": 0.2, "slow_start": True},
    **{"paced": True, "ecn": False, "smoothed": False, "ignore_loss": False, "min_rtt": False},
    **{"form": "increase", "adaptive": True, "oscillation": 0.0, "noise": 0.0},
    **{"arrivals": 10.0, "size": 1000, "shape": 1.2, "interval": 0.1},
    **{"level": 1, "adapt": True, "gain": 0.005, "f_incr": 1.1, "f_decr": 0.95, "rearm": 60.0},
    **{"random_increase": False, "pause": False, "load": 10.0, "holding": 5.0},
    **{"admission": "passive", "memory": 0.2, "probing_time": 0.1},
    **dict.fromkeys(("stop", "min_window", "initial_window", "history", "x_min", "x_max", "beta")),
    **dict.fromkeys(("step", "estimator", "epsilon", "time_unit", "gamma", "rate", "trace")),
}
_BY_SENDER: dict[str, Data] = {
    "rm": {"k": 0.1},
    "rem": {"k": 0.1},
    "wtp": {"k": 0.5},
    "dctcp": {"ecn": True},
}
_BY_TRAFFIC: dict[str, Data] = {"web": {"size": 30_000}, "voice": {"size": 45, "interval": 0.02}}
_FAMILIES = {
    **dict.fromkeys(("price", "rm", "direct", "rem", "vegas-cp", "wtp", "multcp"), "priced"),
    **dict.fromkeys(("mcp", "symbiosis"), "unpriced"),
}
_PRICE_RULES = {"sbrm": "pc2", "rem": "pc3", "rem4": "pc3", "epf": "pc3"}
_RD = ("rd", "srd")
_CLASSES = {"tmd": ("other", "slow_start"), **dict.fromkeys(_RD, ("rate", "delay"))}

_WORDS = ("name", "description", "from", "to", "ends", "hosts", "switches", "trace")
_POWERS = {"s": 0, "ms": -3, "us": -6, "bit": 0, "kbit": 3, "Mbit": 6, "Gbit": 9}


def migrate(run: Any) -> Data:
    """Raises ValueError for a run that format 1 could not have held."""
    try:
        settings = _settings(yaml.safe_load(run["scenario"]))
        setup = _setup(settings, run["scenario"])
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, yaml.YAMLError):
        raise ValueError("the scenario in it is not one that p4price wrote") from None
    try:
        links, flows = list(map(_link_trace, run["links"])), list(map(_flow_trace, run["flows"]))
    except KeyError as error:
        raise ValueError(f"its samples lack the key {error}") from None
    except (TypeError, AttributeError):
        raise ValueError("its links and flows are not lists of samples") from None
    return {**run, "setup": setup, "settings": settings, "links": links, "flows": flows}


def _link_trace(link: Data) -> Data:
    columns = [_RENAMED_LINK_COLUMNS.get(name, name) for name in link["columns"]]
    classes = {name: _link_trace(part) for name, part in link.get("classes", {}).items()}
    return link | {"samples": {"columns": columns, "rows": link["samples"]}, "classes": classes}


def _flow_trace(flow: Data) -> Data:
    rows = flow | {"datagrams": [flow["datagrams"]] if flow["datagrams"] else []}
    return flow | {
        name: {"columns": columns, "rows": rows.get(name, [])}
        for name, columns in _FLOW_COLUMNS.items()
    }


def _settings(file: Data) -> Data:
    links, flows = [], []
    for link in file.pop("links"):
        has_queue, queue = "queue" in link, link.pop("queue", {})
        queue = _entry(queue, _QUEUE | _implied(_QUEUE | queue))
        links.append(_entry(link, _LINK) | {"queue": queue, "has_queue": has_queue})
    for flow in file.pop("flows"):
        usual = _BY_SENDER.get(flow.get("sender"), {}) | _BY_TRAFFIC.get(flow.get("traffic"), {})
        flows.append(_entry(flow, _FLOW | usual))
    return _entry(file, _SCENARIO) | {"links": links, "flows": flows}


def _implied(queue: Data) -> Data:
    law, service = queue["law"], queue["service"]
    values: Data = {"rule": _PRICE_RULES.get(law)}
    if law in ("rem", "rem4"):
        values["phi"] = 1000.0
    if service != "fifo" or queue["count_flows"]:
        values["count_acks"] = True
    if service != "fifo" and not queue["k_range"]:
        values["k"] = 2.0 if service in _RD else 0.5
    if service in _RD:
        values |= {"d": None if queue["d_range"] else 0.01, "delay_dscps": (4,)}
    return values


def _entry(written: Data, defaults: Data) -> Data:
    given = {key: value if key in _WORDS else _value(value) for key, value in written.items()}
    if buffer := written.get("buffer"):
        amount, _, unit = buffer.partition(" ")
        given["buffer"] = {"amount": float(_value(amount)), "unit": unit or "s"}
    return {"given": given, "defaults": {k: v for k, v in defaults.items() if k not in given}}


def _value(written: Any) -> Any:
    """In seconds, bit/s or bytes."""
    if isinstance(written, list):
        return [_quantity(item) for item in written]
    return _quantity(written)


def _quantity(written: Any) -> Any:
    found = isinstance(written, str) and re.fullmatch(r"([\d.]+(?:e[+-]\d+)?)(\w+)", written)
    if found and found[2] in _POWERS:
        return float(Decimal(found[1]).scaleb(_POWERS[found[2]]))
    return int(found[1]) if found and found[2] == "B" else written


def _values(entry: Data) -> Data:
    return {**entry["defaults"], **entry["given"]}


def _setup(settings: Data, text: str) -> Data:
    top, flows = _values(settings), list(map(_values, settings["flows"]))
    links = [
        _values(link) | {"queue": _values(link["queue"]), "has_queue": link["has_queue"]}
        for link in settings["links"]
    ]
    if sum(flow["count"] for flow in flows) > _MAX_FLOWS:
        raise ValueError
    frame = top["mtu"] + 14
    payload_share = (top["mtu"] - {4: 52, 6: 72}[top["ip"]]) / frame
    loaded = {flow["from"] for flow in flows if flow["traffic"] not in ("ping", "query", "connect")}
    network = _Network(links)
    return {
        **{key: top[key] for key in ("name", "description", "duration", "warmup")},
        "method": 1,
        "scenario": text,
        "frame_bytes": frame,
        "payload_share": payload_share,
        "delay_edges_us": _DELAY_EDGES_US,
        "links": [_link_setup(link, frame, top["switches"], loaded) for link in links],
        "flows": [_flow_setup(flow, top, network, payload_share) for flow in flows],
        "notes": [],
    }


def _link_setup(link: Data, frame: int, switches: list[str], loaded: set[str]) -> Data:
    queue, rate = link["queue"], link["rate"]
    buffer_time = rate and _buffer_bytes(link["buffer"], rate, frame) * (8 / rate)
    k = None
    if queue["service"] in _RD:
        k = queue["k"] or min(max(2.0, queue["k_range"][0]), queue["k_range"][1])
    return {
        "ends": link["ends"],
        "rate": rate,
        "measured_at": [
            end for end in link["ends"] if end in switches or (link["has_queue"] and end in loaded)
        ],
        "buffer_time": buffer_time,
        "law": queue["law"],
        "target": rate and _target(queue, frame * (8 / rate), buffer_time),
        "service": queue["service"],
        "classes": _CLASSES.get(queue["service"], ()),
        "k": k,
    }


def _buffer_bytes(buffer: Data | None, rate: float, frame: int) -> float:
    amount, unit = (buffer["amount"], buffer["unit"]) if buffer else (0.1, "s")
    if unit == "s":
        return float(max(round(amount * rate / 8), 2 * frame))
    return float(round(amount * (frame if unit == "packets" else 1)))


def _target(queue: Data, packet_time: float, buffer_time: float) -> Any:
    rule = queue["rule"] if queue["law"] in _PRICE_RULES else None
    if queue["law"] == "none" or rule == "pc1" or (rule == "pc2" and queue["gamma"] is not None):
        return None
    if rule == "pc3" and queue["b0"] is not None:
        return queue["b0"] * packet_time
    usual = min(max(0.005, 4 * packet_time), buffer_time / 4) if rule else None
    return queue["target"] or usual


def _flow_setup(flow: Data, top: Data, network: "_Network", payload_share: float) -> Data:
    path = network.path(flow["from"], flow["to"])
    links = [network.neighbours[node][peer][1] for node, peer in pairwise(path)]
    has_sender, count = flow["traffic"] in ("bulk", "web"), flow["count"]
    stream_rate = None
    if flow["traffic"] in ("constant", "voice"):
        frame = flow["size"] + {4: 42, 6: 62}[top["ip"]]
        stream_rate = flow["rate"] or 8 * frame / flow["interval"]
        payload_share = flow["size"] / frame
    return {
        **{key: flow[key] for key in ("name", "traffic", "weight")},
        "sender": flow["sender"] if has_sender else None,
        "family": _FAMILIES.get(flow["sender"]) if has_sender else None,
        "service_class": flow["class"],
        "starts": [flow["start"] + flow["stagger"] * index / count for index in range(count)],
        "stop": min(flow["stop"] or top["duration"], top["duration"]),
        "path": path,
        "hop_classes": [
            flow["class"] if all(link["trusted"] for link in links[:hop]) else "rate"
            for hop in range(len(links))
        ],
        "base_rtt": 2 * sum(link["delay"] for link in links),
        "stream_rate": stream_rate,
        "payload_share": payload_share,
        "erlangs": flow["load"] if flow["traffic"] == "calls" else None,
    }


class _Network:
    """Routes go by fewest links, then least delay, then the links that come first in the file."""

    def __init__(self, links: list[Data]) -> None:
        self.neighbours: dict[str, dict[str, tuple[int, Data]]] = {}
        self._trees: dict[str, dict[str, str]] = {}
        for index, link in enumerate(links):
            for node, peer in (link["ends"], link["ends"][::-1]):
                self.neighbours.setdefault(node, {})[peer] = index, link

    def path(self, source: str, destination: str) -> list[str]:
        (last,) = self.neighbours[destination]
        if last == source:
            return [source, destination]
        if last not in self._trees:
            self._trees[last] = self._tree_towards(last)
        path = [source]
        while path[-1] != last:
            path.append(self._trees[last][path[-1]])
        return [*path, destination]

    def _tree_towards(self, root: str) -> dict[str, str]:
        tree: dict[str, str] = {}
        frontier = [(0, 0, 0, root, root)]
        while frontier:
            hops, delay_ns, bits, node, towards = heapq.heappop(frontier)
            if node not in tree:
                tree[node] = towards
                for peer, (index, link) in self.neighbours[node].items():
                    cost = hops + 1, delay_ns + round(link["delay"] * 1e9), bits | 1 << index
                    heapq.heappush(frontier, (*cost, peer, node))
        return tree
