"""The tables that the terminal and the report share, made from summaries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from p4price_lab.results.figures.grouping import Figures, group_flows
from p4price_lab.results.figures.run import Summary
from p4price_lab.results.wording import (
    MISSING,
    counted,
    fixed,
    link_rate,
    milliseconds,
    number,
    percent,
    seconds,
    target,
)

BASELINE = "Cubic, drop-tail"
_WARNINGS_SHOWN = 8


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)
    text_columns: int = 1  # the rest hold figures, and align right
    note: str = ""


def describe(summary: Summary) -> str:
    span = f"{seconds(summary['warmup_s'])} to {seconds(summary['duration_s'])}"
    if summary.get("cut_short_at_s") is not None:
        span += ", cut short"
    flows = counted(len(summary["flows"]), "flow")
    return f"{flows} on {summary['target']}, seed {summary['seed']}, measured from {span}"


def describe_link(link: Figures) -> str:
    return f"{link['from']} → {link['to']}"


def describe_queue(link: Figures) -> str:
    law = "drop-tail" if link["law"] == "none" else link["law"]
    law = f"{law}, {target(link['target_ms'])}" if link["target_ms"] else str(law)
    if "classes" not in link:
        return law
    service = f"{link['service']}, k {link['k']:.3g}"
    service += f", d {link['d_ms']:.3g} ms" if link.get("d_ms") else ""
    return service if link["law"] == "none" else f"{service}, {law}"


def same_link(summary: Summary, link: Figures) -> Figures | None:
    ends = (link["from"], link["to"])
    return next((other for other in summary["links"] if (other["from"], other["to"]) == ends), None)


def all_warnings(summary: Summary, baseline: Summary | None) -> list[str]:
    own = summary["warnings"]
    others = baseline["warnings"] if baseline else []
    return [*own, *(f"Baseline: {warning}" for warning in others if warning not in own)]


def labelled_warnings(summaries: dict[str, Summary]) -> list[str]:
    """A warning that many runs share is given once."""
    labels: dict[str, list[str]] = {}
    for label, summary in summaries.items():
        for warning in summary["warnings"]:
            labels.setdefault(warning, []).append(label)
    lines = [
        f"{names[0]}{f' and {len(names) - 1} more' if len(names) > 1 else ''}: {warning}"
        for warning, names in labels.items()
    ]
    if len(lines) > _WARNINGS_SHOWN:
        rest = counted(len(lines) - _WARNINGS_SHOWN, "more warning")
        lines[_WARNINGS_SHOWN:] = [f"The runs' summary.json files hold {rest}."]
    return lines


LINK_FIGURES: dict[str, Callable[[Figures], str]] = {
    "Utilisation": lambda link: percent(link["utilisation"]),
    "Mean delay": lambda link: milliseconds(link["queue_delay_ms"]["mean"]),
    "P99 delay": lambda link: milliseconds(link["queue_delay_ms"]["p99"]),
    "Loss": lambda link: percent(link["loss"]),
    "Marked": lambda link: percent(link["mark_rate"]),
}


def link_cells(link: Figures | None) -> list[str]:
    return [show(link) if link else MISSING for show in LINK_FIGURES.values()]


def links_table(summary: Summary, baseline: Summary | None, at_most: int) -> Table:
    table = Table("Queues", ["Link", *LINK_FIGURES])
    links = summary["links"]
    # Directions that carry little but acknowledgements would bury the ones that matter.
    shown = [
        link for link in links if link is links[0] or link["utilisation"] >= 0.1 or link["loss"]
    ][:at_most]
    for link in shown:
        table.rows.append([describe_link(link), *link_cells(link)])
        if baseline:
            table.rows.append([f"  {BASELINE}", *link_cells(same_link(baseline, link))])
    if len(shown) == at_most < len(links):
        table.note = f"The {at_most} busiest of {len(links):,}. summary.json has them all."
    return table


def settings_table(summary: Summary, at_most: int) -> Table:
    header = ["Link", "Queue", "Rate", "Price", "γ", "b0", "Median delay", "Longest"]
    table = Table("Queue settings", header, text_columns=2)
    table.note = "γ and b0 count full-size packets, and are as they stood at the end of the run."
    for link in summary["links"][:at_most]:
        delay = link["queue_delay_ms"]
        table.rows.append(
            [
                describe_link(link),
                describe_queue(link),
                link_rate(link["rate_mbps"]),
                *(number(link[key]) for key in ("price", "gamma", "b0")),
                *(milliseconds(delay[key]) for key in ("p50", "max")),
            ]
        )
    return table


def flows_table(summary: Summary, baseline: Summary | None, at_most: int) -> Table:
    positions = [n for n, flow in enumerate(summary["flows"]) if flow["traffic"] == "bulk"]
    flows = [summary["flows"][n] for n in positions]
    header = ["Flow", "Weight", "Mb/s", "Ideal", "Of ideal", "RTT"]
    table = Table("Flows", [*header, "Cubic Mb/s"] if baseline else header)
    for label, members in group_flows(flows, at_most).items():
        group = [flows[n] for n in members]
        row = [
            label if len(group) == 1 else f"{label} ×{len(group):,}",
            _range(group, "weight", lambda weight: f"{weight:.4g}"),
            number(_mean(group, "goodput_mbps")),
            number(_mean(group, "ideal_mbps")),
            _range(group, "ratio", lambda ratio: f"{100 * ratio:.0f}", "%"),
            milliseconds(_mean(group, "rtt_ms")),
        ]
        if baseline:
            others = [baseline["flows"][positions[n]] for n in members]
            row.append(number(_mean(others, "goodput_mbps")))
        table.rows.append(row)
    notes = []
    if len(table.rows) < len(flows):
        notes.append("A group's rates are the mean of its flows.")
    if len(flows) > 1 and summary["fairness"]["jain"] is not None:
        other = f" ({BASELINE}: {jain(baseline)})" if baseline else ""
        notes.append(f"Jain's index against the ideal: {jain(summary)}{other}.")
    table.note = " ".join(notes)
    return table


def shares_table(summary: Summary) -> Table:
    header = ["Sender", "Weight", "Flows", "Mb/s each", "Ideal", "Of ideal"]
    rows = [
        [
            share["sender"],
            f"{share['weight']:g}",
            f"{share['flows']:,}",
            number(share["goodput_mbps"]),
            number(share["ideal_mbps"]),
            f"{share['ratio']:.0%}",
        ]
        for share in summary["shares"]
    ]
    return Table("Shares by weight", header, rows)


def traffic_tables(summary: Summary, baseline: Summary | None, at_most: int) -> list[Table]:
    web = Table("Web transfers", ["Flow", "Transfers", "Unfinished", "Mean", "Median", "P99"])
    web.note = "Times run from the start of the handshake to the last byte's arrival."
    other = Table("Other traffic", ["Flow", "Sent", "Loss", "Mean delay", "P99 delay"])
    other.note = "Delay is one way for constant UDP, and a round trip otherwise."
    voice = Table("Voice", ["Flow", "MOS", "Worst call", "Mouth to ear", "Loss", "Late"])
    voice.note = "MOS is by the E-model, from 1 to 4.5. From 4.03 up, its quality is high."
    entries = summary["traffic"]
    for position, entry in enumerate(entries[:at_most]):
        if entry["traffic"] in ("video", "calls"):  # see mediatables.py
            continue
        table = {"web": web, "voice": voice}.get(entry["traffic"], other)
        kind = (
            "" if entry["traffic"] in ("web", "voice", entry["name"]) else f" ({entry['traffic']})"
        )
        table.rows.append([entry["name"] + kind, *_traffic_cells(entry)])
        if baseline:
            table.rows.append([f"  {BASELINE}", *_traffic_cells(baseline["traffic"][position])])
    if len(entries) > at_most:
        for table in (web, other, voice):
            table.note = f"From the first {at_most} of {len(entries):,} in summary.json."
    return [web, other, voice]


def comparison_table(summaries: dict[str, Summary]) -> Table:
    header = ["Run", "Utilisation", "Mean delay", "P99 delay", "Loss", "Fairness"]
    table = Table("Runs", header)
    for label, summary in summaries.items():
        link = next(iter(summary["links"]), None)
        table.rows.append([label, *link_cells(link)[:4], jain(summary)])
    names = dict.fromkeys(describe_link(s["links"][0]) for s in summaries.values() if s["links"])
    table.note = (
        f"Queue figures are of each run's busiest link ({'; '.join(names) or 'none'}). "
        "Fairness is Jain's index against the ideal shares."
    )
    return table


def jain(summary: Summary) -> str:
    return fixed(summary["fairness"]["jain"], 3)


def _traffic_cells(entry: Figures) -> list[str]:
    if entry["traffic"] == "web":
        times = (milliseconds(entry["completion_ms"][key]) for key in ("mean", "p50", "p99"))
        return [f"{entry['transfers']:,}", f"{entry['unfinished']:,}", *times]
    if entry["traffic"] == "voice":
        scores = (fixed(entry[key], 2) for key in ("mos", "min_mos"))
        missed = (percent(entry[key]) for key in ("loss", "late"))
        return [*scores, milliseconds(entry["mouth_to_ear_ms"]), *missed]
    times = (milliseconds(entry["delay_ms"][key]) for key in ("mean", "p99"))
    return [f"{entry['sent']:,}", percent(entry["loss"]), *times]


def _mean(flows: Sequence[Figures], key: str) -> float | None:
    values: list[float] = [flow[key] for flow in flows if flow[key] is not None]
    return sum(values) / len(values) if values else None


def _range(flows: Sequence[Figures], key: str, show: Callable[[Any], str], unit: str = "") -> str:
    values = [flow[key] for flow in flows if flow[key] is not None]
    if not values:
        return MISSING
    return "–".join(dict.fromkeys((show(min(values)), show(max(values))))) + unit
