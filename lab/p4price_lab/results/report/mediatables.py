"""The tables of video streams and of calls, which the terminal and the report share."""

from collections.abc import Callable

from p4price_lab.results.figures.grouping import Figures
from p4price_lab.results.figures.run import Summary
from p4price_lab.results.report.tables import BASELINE, Table
from p4price_lab.results.wording import fixed, milliseconds, number, percent

_Columns = dict[str, Callable[[Figures], str]]
_VIDEO: _Columns = {
    "Mean level": lambda entry: fixed(entry["mean_level"], 2),
    "Changes (a minute)": lambda entry: number(entry["changes_per_minute"], 2),
    "Paused": lambda entry: percent(entry["paused"]),
    "Target (Mb/s)": lambda entry: number(entry["target_mbps"]),
    "Loss": lambda entry: percent(entry["loss"]),
}
_CALLS: _Columns = {
    "Calls": lambda entry: f"{entry['calls']:,}",
    "Refused": lambda entry: percent(entry["blocking"]),
    "Offered (Erlang)": lambda entry: number(entry["offered_erlang"]),
    "Carried (Erlang)": lambda entry: number(entry["carried_erlang"]),
    "Set-up": lambda entry: milliseconds(entry["setup_ms"]),
}


def video_table(summary: Summary, baseline: Summary | None, at_most: int) -> Table:
    table = _table("Video", "video", _VIDEO, summary, baseline, at_most)
    table.note = table.note or "Figures are for one stream, and levels count from 1, the lowest."
    return table


def calls_table(summary: Summary, baseline: Summary | None, at_most: int) -> Table:
    return _table("Calls", "calls", _CALLS, summary, baseline, at_most)


def _table(
    title: str,
    traffic: str,
    columns: _Columns,
    summary: Summary,
    baseline: Summary | None,
    at_most: int,
) -> Table:
    table = Table(title, ["Flow", *columns])
    positions = [n for n, entry in enumerate(summary["traffic"]) if entry["traffic"] == traffic]
    for position in positions[:at_most]:
        entry = summary["traffic"][position]
        table.rows.append([entry["name"], *(show(entry) for show in columns.values())])
        if baseline:
            other = baseline["traffic"][position]
            table.rows.append([f"  {BASELINE}", *(show(other) for show in columns.values())])
    if len(positions) > at_most:
        table.note = f"The first {at_most} of {len(positions):,} in summary.json."
    return table
