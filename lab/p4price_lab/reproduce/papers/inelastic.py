"""Zimmermann's chapter 7: admission control, and rate-adaptive video."""

from fnmatch import fnmatch
from statistics import fmean, pstdev

from p4price_lab.reproduce.experiment import (
    AllOf,
    Claims,
    Figure,
    Kind,
    Measure,
    Ordering,
    Setup,
    experiment,
)
from p4price_lab.reproduce.measures import mean_delay, utilisation
from p4price_lab.reproduce.papers.overrides import each_flow
from p4price_lab.reproduce.tolerances import (
    QUEUE,
    SHARE,
    UTILISATION,
    Band,
    above,
    below,
    factor,
    near,
    never_above,
    points,
)
from p4price_lab.results.figures.media import video_figures
from p4price_lab.results.figures.run import Run

_LINES = 460
_LOADS = (460, 560, 700)
# One marked probe refuses a call, which is stricter than the same threshold on an average.
_WEIGHTS = {"passive": 0.02, "probing": 0.1}
_BLOCKING = points(3)
_RARE = QUEUE._replace(noise=Band(factor=4))  # one overload decides the figure


def erlang_b(load: float, lines: int) -> float:
    """The share of calls that find every line busy."""
    blocking = 1.0
    for line in range(1, lines + 1):
        blocking = load * blocking / (line + load * blocking)
    return blocking


def _pooled(key: str, scale: float = 1) -> Measure:
    return lambda run: float(scale * run.summary["traffic"][0][key])


def _p99_delay(run: Run) -> float:
    return float(run.summary["links"][0]["queue_delay_ms"]["p99"])


def _worst_second(run: Run) -> float:
    """The highest mean queue delay of any second after the warm-up, in ms."""
    seconds = range(round(run.scenario.warmup), round(run.scenario.duration))
    return max(run.links[0].during(start, start + 1).queue_delay_ms or 0 for start in seconds)


def _calls(mode: str, load: int) -> Setup:
    keys = each_flow(admission=mode, load=load, weight=_WEIGHTS.get(mode))
    return Setup(f"{mode}, {load} Erlang", "admission.yaml", keys)


@experiment(
    "admission",
    "blocking against Erlang-B, and the queue at 460 Erlang (7.2.3)",
    known_misses="The paper gives no holding time. With ours, of 5 s, so long an overload is rare.",
)
def admission() -> Claims:
    setups = {(mode, load): _calls(mode, load) for mode in _WEIGHTS for load in _LOADS}
    # The paper gives no thresholds, and ours are tuned to its aim, so these are no reproduction.
    for (_, load), setup in setups.items():
        ideal = near(round(100 * erlang_b(load, _LINES), 1), _BLOCKING)
        refused = _pooled("blocking", 100)
        yield Figure(f"{setup.label}, refused (%)", [setup], refused, ideal, Kind.OWN)
    every = list(setups.values())
    yield Figure("utilisation (%)", every, utilisation(), above(85, UTILISATION))
    controlled = [setups[mode, _LINES] for mode in _WEIGHTS]
    yield Figure("460 Erlang, P99 queue (ms)", controlled, _p99_delay, below(5, QUEUE), Kind.OWN)
    passive, free = setups["passive", _LINES], _calls("none", _LINES)
    never = never_above(0.5, SHARE)
    yield Figure(f"{passive.label}, worst second (ms)", [passive], _worst_second, never)
    yield Figure(f"{free.label}, worst second (ms)", [free], _worst_second, above(240, _RARE))


def _target_ratio(flows: str, others: str) -> Measure:
    def target(run: Run, pattern: str) -> float:
        chosen = [flow for flow in run.flows if fnmatch(flow.settings.name, pattern)]
        return float(video_figures(chosen)["target_mbps"])

    return lambda run: target(run, flows) / target(run, others)


def _unevenness(run: Run) -> float:
    """The streams' goodputs' deviation, in per cent of their mean."""
    rates = [flow.mean_goodput or 0 for flow in run.flows]
    return 100 * pstdev(rates) / fmean(rates)


def _video(label: str, **keys: object) -> Setup:
    return Setup(label, "video.yaml", each_flow(**keys))


@experiment(
    "video-levels",
    "targets across round trips, and changes of level (Figs. 7.3.4 to 7.3.6)",
)
def video_levels() -> Claims:
    basic, random = _video("basic"), _video("random increase", random_increase=True)
    targets = [
        Figure(f"{rtt} ms", [basic], _target_ratio(f"*-{host}", "*-sender1"), near(1, factor(1.05)))
        for rtt, host in ((36, "sender2"), (56, "sender3"))
    ]
    yield AllOf("target at 36 and 56 ms, over that at 20 ms", targets)
    changes = _pooled("changes_per_minute")
    yield Ordering("changes of level", [basic, random], changes)
    yield Ordering("changes of level", [basic, _video("f_incr 2", f_incr=2)], changes)
    yield Ordering("unevenness of rates", [random, basic], _unevenness)


@experiment("video-load", "the queue with no control, with control, and with pauses (Fig. 7.3.3)")
def video_load() -> Claims:
    """90 streams at the lowest level fill the link."""
    control = [_video("fixed", count=75, adapt=False, level=2), _video("adaptive", count=75)]
    yield Ordering("mean queue, 75 streams", control, mean_delay())
    pauses = [_video("no pauses", count=120), _video("pauses", count=120, pause=True)]
    yield Ordering("mean queue, 120 streams", pauses, mean_delay())


EXPERIMENTS = (admission, video_levels, video_load)
