"""What a build takes of its chip, from the compiler's own reports."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from p4price.settings.tofino import CHIPS
from p4price.targets.tofino.device_config import PIPELINE

_SRAMS_PER_STAGE = 80
_TCAMS_PER_STAGE = 24
_PHV_BITS = {1: 4096, 2: 5120}  # in the containers that the stages can reach


class Usage(NamedTuple):
    ingress_stages: int
    egress_stages: int
    srams: int
    tcams: int
    phv_bits: int


def read_usage(output: Path) -> Usage:
    def report(name: str) -> Any:
        return json.loads((output / PIPELINE / name).read_text())

    depth = {"ingress": 0, "egress": 0}
    for table in report("context.json")["tables"]:
        for part in table.get("match_attributes", table).get("stage_tables", ()):
            depth[table["direction"]] = max(depth[table["direction"]], part["stage_number"] + 1)
    stages = report("logs/resources.json")["resources"]["mau"]["mau_stages"]
    containers = report("logs/phv.json")["containers"]
    return Usage(
        depth["ingress"],
        depth["egress"],
        sum(len(stage["rams"]["srams"]) for stage in stages),
        sum(len(stage["tcams"]["tcams"]) for stage in stages),
        sum(one["bit_width"] for one in containers if one["container_type"] != "tagalong"),
    )


def summary(builds: Iterable[tuple[int, str, Usage]]) -> str:
    """A table in Markdown, of each chip's number, profile and usage."""
    rows = [["Chip", "Profile", "Ingress stages", "Egress stages", "SRAM", "TCAM", "PHV bits"]]
    for chip, profile, usage in builds:
        stages = CHIPS[chip].stages
        totals = (stages * _SRAMS_PER_STAGE, stages * _TCAMS_PER_STAGE, _PHV_BITS[chip])
        shares = zip(usage[2:], totals, strict=True)
        rows.append(
            [
                f"Tofino {chip}",
                profile,
                *(f"{used} of {stages}" for used in usage[:2]),
                *(f"{used} ({used / total:.0%})" for used, total in shares),
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
