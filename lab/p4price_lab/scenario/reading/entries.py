"""A flow as the file gives it, and how its `count` is spread over several hosts."""

import fnmatch
import math
from collections.abc import Sequence
from typing import Annotated

from pydantic import BeforeValidator, Field

from p4price.base.problems import Problem, ProblemsError, listed, quoted
from p4price_lab.scenario.model.flow import Flow, FlowSettings, Label, parse_label


def _one_or_more(value: object) -> tuple[str, ...]:
    names = value if isinstance(value, list) and value else [value]
    return tuple(map(parse_label, names))


Hosts = Annotated[tuple[str, ...], BeforeValidator(_one_or_more)]


class FlowEntry(FlowSettings):
    name: Label | None = None
    source: Hosts = Field(alias="from")
    destination: Hosts = Field(alias="to")

    def expand(self, default_name: str, hosts: Sequence[str]) -> list[Flow]:
        """One Flow for each pair of hosts. Raises ProblemsError."""
        name = self.name or default_name
        sources = _matching(self.source, hosts, "from")
        destinations = _matching(self.destination, hosts, "to")
        given = self.model_fields_set & FlowSettings.model_fields.keys()
        settings = {key: getattr(self, key) for key in given}
        if len(sources) == len(destinations) == 1:
            return [_flow(settings, name, sources[0], destinations[0])]
        if len(sources) != len(destinations) and min(len(sources), len(destinations)) > 1:
            message = (
                f"{len(sources)} sources cannot be paired with {len(destinations)} destinations; "
                "give one, or as many as there are sources"
            )
            raise ProblemsError([Problem(("to",), message)])
        pairs = max(len(sources), len(destinations))
        total = self.count if "count" in given else pairs
        flows = []
        for turn in range(min(pairs, total)):
            source, destination = (ends[turn % len(ends)] for ends in (sources, destinations))
            count = math.ceil((total - turn) / pairs)
            share: dict[str, object] = {"count": count}
            if self.stagger:  # keep the starts evenly spread over the whole entry
                step = self.stagger / total
                share |= {"start": self.start + step * turn, "stagger": step * pairs * count}
            host = source if len(sources) > 1 else destination
            flows.append(_flow(settings | share, f"{name}-{host}", source, destination))
        return flows


def _flow(settings: dict[str, object], name: str, source: str, destination: str) -> Flow:
    return Flow.model_validate(settings | {"name": name, "from": source, "to": destination})


def _matching(patterns: tuple[str, ...], hosts: Sequence[str], key: str) -> list[str]:
    names = []
    for pattern in dict.fromkeys(patterns):
        matches = fnmatch.filter(hosts, pattern) if "*" in pattern else [pattern]
        if not matches:
            message = f"{quoted(pattern)} matches no host; the hosts are: {listed(hosts)}"
            raise ProblemsError([Problem((key,), message)])
        names += matches
    if len(set(patterns)) < len(patterns) or len(set(names)) < len(names):
        raise ProblemsError([Problem((key,), "a host is named twice; name each once")])
    return names
