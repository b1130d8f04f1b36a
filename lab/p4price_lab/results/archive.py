"""recording.json: all that a run measured, from which every other file can be made again."""

import json
import math
from dataclasses import MISSING, dataclass, fields
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    create_model,
)

from p4price.errors import InputError
from p4price.telemetry import DELAY_BUCKET_EDGES_US, PortReading
from p4price_hosts.media.native import MAX_LEVELS
from p4price_hosts.media.playlist import Call, LevelSample
from p4price_hosts.view import MCP_MODES, View
from p4price_lab.results import recording as records
from p4price_lab.results.recording import LinkSample
from p4price_lab.results.run import FORMAT, Run
from p4price_lab.scenario import parse_scenario


@dataclass(frozen=True)
class SavedRun:
    run: Run
    baseline: Run | None = None  # the same network under Cubic and drop-tail


def _in_time_order(rows: list[Any]) -> list[Any]:
    if any(later[0] < earlier[0] for earlier, later in pairwise(rows)):
        raise ValueError("the samples are not in order of time")
    return rows


# Samples are rows, not objects, which makes the file a quarter of the size.
_Number = Annotated[float, Field(strict=True, ge=-1e18, le=1e18)]
_Count = Annotated[int, Field(strict=True, ge=0, lt=2**64)]
_Optional = _Number | None
_LevelRow = tuple[_Number, Annotated[_Count, Field(le=MAX_LEVELS)], _Number, _Count, _Count]
# A link's columns are named in the file, so a new counter with a default leaves old runs readable.
_READING_COLUMNS: dict[str, Any] = {
    each.name: (
        _Count if each.type is int else _Number,
        ... if each.default is MISSING else each.default,
    )
    for each in fields(PortReading)
}
_STATE_COLUMNS: dict[str, Any] = {
    each.name: (_Count | None if each.type == int | None else _Optional, None)
    for each in fields(LinkSample)[1:]
}
_LinkRow = create_model("_LinkRow", **_STATE_COLUMNS, **_READING_COLUMNS)
_LINK_ROWS = TypeAdapter(list[_LinkRow])
_ROWS = TypeAdapter(list[list[Any]])


def _link_samples(rows: Any, link: ValidationInfo) -> list[LinkSample]:
    columns = link.data.get("columns", ())
    named = [dict(zip(columns, row, strict=True)) for row in _ROWS.validate_python(rows)]
    samples = []
    for row in map(vars, _LINK_ROWS.validate_python(named)):
        reading = PortReading(**{name: row[name] for name in _READING_COLUMNS})
        samples.append(LinkSample(reading, **{name: row[name] for name in _STATE_COLUMNS}))
    _in_time_order([[sample.reading.time] for sample in samples])
    return samples


class _Queue(BaseModel):
    columns: list[str]
    samples: Annotated[list[LinkSample], PlainValidator(_link_samples)]
    delay_histogram: list[_Count] = Field(max_length=len(DELAY_BUCKET_EDGES_US) - 1)
    longest_wait_us: _Count | None = None


class _Link(_Queue):
    source: str
    destination: str
    classes: dict[str, _Queue] = {}


def _known_mode(mode: str) -> str:
    if mode not in MCP_MODES:
        raise ValueError(f"{mode!r} is not one of MCP's modes")
    return mode


_Mode = Annotated[str, AfterValidator(_known_mode)]
_ViewRow = tuple[_Number, _Mode | None, _Optional, _Optional, _Optional, _Optional, _Count]


class _Flow(BaseModel):
    name: str
    index: _Count
    feedback: str | None
    datagrams: tuple[_Count, _Count, _Optional, _Optional] | None
    samples: Annotated[list[tuple[_Number, _Count, _Optional]], AfterValidator(_in_time_order)]
    exchanges: list[tuple[_Number, _Count, _Optional]]
    delay_counts: list[tuple[_Count, _Count]] = []
    views: Annotated[list[_ViewRow], AfterValidator(_in_time_order)] = []
    levels: Annotated[list[_LevelRow], AfterValidator(_in_time_order)] = []
    calls: list[tuple[_Number, _Number, _Optional, bool]] = []


class _Recording(BaseModel):
    scenario: str
    target: str
    seed: int
    warnings: list[str]
    environment: dict[str, str | int | float | None]
    links: list[_Link]
    flows: list[_Flow]
    cut_short_at: Annotated[_Number, Field(ge=0)] | None = None


class _Archive(BaseModel):
    run: _Recording
    baseline: _Recording | None


def encode(saved: SavedRun) -> str:
    baseline = saved.baseline and _encode_run(saved.baseline)
    archive = {"format": FORMAT, "run": _encode_run(saved.run), "baseline": baseline}
    return json.dumps(archive, separators=(",", ":"), allow_nan=False) + "\n"


def decode(content: bytes, path: Path) -> SavedRun:
    try:
        data = json.loads(content)
    except json.JSONDecodeError as error:
        raise _damaged(path, f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    except (ValueError, RecursionError):
        raise _damaged(path, "it is not JSON") from None
    version = data.get("format") if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise _damaged(path, "it has no format version")
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, and this p4price reads up to {FORMAT}. "
            "Upgrade p4price to read it."
        )
    try:
        archive = _Archive.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(step) for step in first["loc"])
        raise _damaged(path, f"{place}: {first['msg']}") from None
    baseline = _decode_run(archive.baseline, path) if archive.baseline else None
    return SavedRun(_decode_run(archive.run, path), baseline)


def _encode_run(run: Run) -> dict[str, Any]:
    recording = run.recording
    return {
        "scenario": run.scenario.to_text(),
        "target": recording.target,
        "seed": recording.seed,
        "warnings": recording.warnings,
        "cut_short_at": recording.cut_short_at,
        "environment": {key: _finite(value) for key, value in recording.environment.items()},
        "links": [
            {
                "source": link.source,
                "destination": link.destination,
                **_encode_queue(link),
                "classes": {name: _encode_queue(part) for name, part in link.classes.items()},
            }
            for link in recording.links
        ],
        "flows": [
            {
                **vars(flow),
                "datagrams": flow.datagrams and _row(flow.datagrams),
                "samples": [_row(sample) for sample in flow.samples],
                "exchanges": [_row(exchange) for exchange in flow.exchanges],
                "views": [[time, *_row(view)] for time, view in flow.views],
            }
            for flow in recording.flows
        ],
    }


def _encode_queue(trace: records.LinkTrace) -> dict[str, Any]:
    samples = trace.samples
    known = [name for name in _STATE_COLUMNS if any(getattr(s, name) is not None for s in samples)]
    return {
        "columns": [*_READING_COLUMNS, *known],
        "samples": [
            [*_row(sample.reading), *(_finite(getattr(sample, name)) for name in known)]
            for sample in samples
        ],
        "delay_histogram": trace.delay_histogram,
        "longest_wait_us": trace.longest_wait_us,
    }


def _decode_link(link: _Link) -> records.LinkTrace:
    def trace(queue: _Queue, classes: dict[str, records.LinkTrace]) -> records.LinkTrace:
        counts = queue.samples, queue.delay_histogram
        ends = link.source, link.destination
        return records.LinkTrace(*ends, *counts, classes, queue.longest_wait_us)

    return trace(link, {name: trace(part, {}) for name, part in link.classes.items()})


def _decode_run(stored: _Recording, path: Path) -> Run:
    scenario = parse_scenario(stored.scenario, f"the scenario in {path}")
    known = {(each.flow.name, each.index) for each in scenario.flow_instances()}
    for flow in stored.flows:
        if (flow.name, flow.index) not in known:
            raise _damaged(path, f"its scenario has no flow {flow.name!r} number {flow.index}")
    queues = {frozenset(link.ends): link.queue for link in scenario.links}
    for link in stored.links:
        label = f"{link.source} → {link.destination}"
        if (queue := queues.get(frozenset((link.source, link.destination)))) is None:
            raise _damaged(path, f"its scenario has no link {label}")
        is_whole = all(len(part.samples) == len(link.samples) for part in link.classes.values())
        if link.classes and not (tuple(link.classes) == queue.classes and is_whole):
            raise _damaged(path, f"the classes of {label} do not match its service and samples")
    links = list(map(_decode_link, stored.links))
    flows = [
        records.FlowTrace(
            flow.name,
            flow.index,
            [records.FlowSample(*row) for row in flow.samples],
            [records.Exchange(*row) for row in flow.exchanges],
            flow.feedback,
            records.Datagrams(*flow.datagrams) if flow.datagrams else None,
            flow.delay_counts,
            views=[(row[0], View(*row[1:])) for row in flow.views],
            levels=[LevelSample(*row) for row in flow.levels],
            calls=[Call(*row) for row in flow.calls],
        )
        for flow in stored.flows
    ]
    facts = {key: math.nan if fact is None else fact for key, fact in stored.environment.items()}
    recording = records.Recording(stored.target, stored.seed, links, flows, stored.warnings, facts)
    recording.cut_short_at = stored.cut_short_at
    return Run(scenario, recording)


def _row(record: object) -> list[Any]:
    return [_finite(value) for value in vars(record).values()]


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged: {cause}. Restore it from a copy, or repeat the run.")
