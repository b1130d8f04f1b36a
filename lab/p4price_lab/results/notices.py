"""Sentences for the summary, on what would make a reader misjudge its figures."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from p4price_lab.results.wording import seconds
from p4price_lab.scenario.flow import OWN_SENDERS, PRICED_SENDERS

Figures = dict[str, Any]

# A link counts as congested at this utilisation, or at this mark rate, loss or price.
_BUSY = 0.9
_SIGNALLED = 1e-4
_NAMES_SHOWN = 3

# For each kind of feedback, the senders that it cannot drive and what they did about it.
_FALLBACKS = {
    "classic-ecn": (
        set(PRICED_SENDERS) - {"rm", "multcp"},
        "had only classic ECN feedback and fell back to TCP/RM, "
        "whose shares depend on the round trip and on the square root of the weight",
    ),
    "none": (
        set(OWN_SENDERS),
        "had no ECN feedback and fell back to Reno, which ignores weights",
    ),
}

# Senders that do not aim at the ideal share, which is in proportion to the weight.
_OTHER_AIMS = {
    "rm": "the square root of the weight over the round trip",
    "wtp": "the weight over the round trip",
    "multcp": "the weight over the round trip, roughly",
}


def cut_short_notice(cut: float, duration: float, warmup: float) -> str:
    covered = "cover only what ran"
    if 0 < warmup >= cut:
        covered = f"are all of its {seconds(warmup)} warm-up, and show no steady state"
    return (
        f"The run was cut short after {seconds(round(cut, 3))} of {seconds(duration)}. "
        f"Its figures {covered}."
    )


def notices(
    links: Sequence[Figures], flows: Sequence[Figures], host_loads: Mapping[str, float]
) -> Iterator[str]:
    """`host_loads` has each host's goodput as a part of what its link can carry."""
    measured = {link["from"] for link in links}
    full = [host for host, load in host_loads.items() if load >= _BUSY and host not in measured]
    if full and not any(_is_congested(link) for link in links):
        yield (
            f"The bottleneck was {full[0]}'s own end of its link, which these figures leave out. "
            "To measure it, give that link a queue, such as 'queue: {law: none}'."
        )
    elif not links:
        yield "No link was congested: no link that leaves a switch has a rate."
    elif not any(_is_congested(link) for link in links):
        busiest = links[0]
        yield (
            f"No link was congested: the busiest, {busiest['from']} → {busiest['to']}, "
            f"ran at {busiest['utilisation']:.0%} and marked and lost almost nothing. "
            "These figures do not show what its queue does under load."
        )
    for feedback, (senders, consequence) in _FALLBACKS.items():
        if affected := [f for f in flows if f["feedback"] == feedback and f["sender"] in senders]:
            yield f"{_naming(affected)} {consequence}."
    shared = [flow for flow in flows if flow["ratio"] is not None]
    for sender, aim in _OTHER_AIMS.items():
        if len(shared) > 1 and (affected := [f for f in shared if f["sender"] == sender]):
            yield (
                f"{_naming(affected)} asked for {sender}, whose rate follows {aim}. The ideal "
                "shares follow the weight alone, so a ratio away from 1 need not be a fault."
            )
    if silent := [f for f in flows if f["traffic"] == "bulk" and f["goodput_mbps"] == 0]:
        yield f"{_naming(silent)} delivered nothing after the warm-up."


def _is_congested(link: Figures) -> bool:
    signals = (link["mark_rate"], link["loss"], link["price"] or 0)  # epf may never mark
    return bool(link["utilisation"] >= _BUSY or max(signals) >= _SIGNALLED)


def _naming(flows: Sequence[Figures]) -> str:
    names = list(dict.fromkeys(flow["name"] for flow in flows))
    listed = ", ".join(names[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")
    return f"{len(flows)} flow{'s' if len(flows) > 1 else ''} ({listed})"
