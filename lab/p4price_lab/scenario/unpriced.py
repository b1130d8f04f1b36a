"""What MCP and Symbiosis are told of their paths. Neither pays a price."""

from collections.abc import Iterator
from dataclasses import replace

from p4price.settings.queue import DEFAULT_MCP_PERIOD
from p4price_hosts.sender import Sender
from p4price_lab.scenario.model.flow import Flow
from p4price_lab.scenario.topology import LinkEnd

# The link law that serves each. Neither marks a packet.
_LINK_LAWS = {"mcp": "mcp", "symbiosis": "bandwidth"}


def with_own_keys(sender: Sender, flow: Flow, hops: list[LinkEnd]) -> Sender:
    if flow.sender == "mcp":
        # With several periods, the slowest port's code is the last to be fresh.
        periods = (end.link.queue.t_avg or DEFAULT_MCP_PERIOD for end in _with_law(hops, "mcp"))
        return replace(
            sender, signal="four-bits", step=flow.step, period=max(periods, default=None)
        )
    return replace(
        sender,
        signal="explicit" if estimator_of(flow, hops) == "switch" else "ecn",
        period=flow.time_unit,
        epsilon=flow.epsilon,
        gamma=flow.gamma,
        adaptive=flow.adaptive,
        oscillation=flow.oscillation,
        noise=flow.noise,
    )


def estimator_of(flow: Flow, hops: list[LinkEnd]) -> str:
    """By default the switches, if they cover the path's slowest link."""
    slowest = min((end.link.rate for end in hops if end.link.rate), default=None)
    is_reported = any(end.link.rate == slowest for end in _with_law(hops, "bandwidth"))
    return flow.estimator or ("switch" if is_reported and not _with_law(hops, "epf") else "inline")


def unpriced_faults(flow: Flow, hops: list[LinkEnd]) -> Iterator[tuple[str, str]]:
    """Signals that a flow would miss or misread, each with the flow's key that is at fault."""
    if not flow.uses_own_law:
        return
    reporters, pricers = _with_law(hops, "bandwidth"), _with_law(hops, "epf")
    if flow.sender == "mcp" and (others := _with_law(hops, "rem4")):
        yield "sender", f"sender mcp would read the four bits of {others[0].name} as its own"
    if flow.is_priced and flow.transport == "tcp" and (coders := _with_law(hops, "mcp")):
        yield (
            "sender",
            f"priced TCP would read the load code of {coders[0].name} as marks; "
            "use 'sender: mcp', or 'transport: udp'",
        )
    if flow.estimator == "switch" and not reporters:
        yield "estimator", "no link on its path reports; give one 'queue: {law: bandwidth}'"
    elif reporters and pricers and (flow.estimator == "switch" or flow.sender == "direct"):
        yield (
            "to",
            f"this flow crosses law bandwidth on {reporters[0].name} and law epf on "
            f"{pricers[0].name}, which write the same IP option; give both links the same law",
        )


def unpriced_notes(flow: Flow, hops: list[LinkEnd]) -> Iterator[str]:
    """What is valid, yet often not what was meant."""
    laws = {end.link.queue.law for end in hops if end.link.queue.is_priced}
    if flow.is_priced and laws and laws <= set(_LINK_LAWS.values()):
        yield "the laws on its path only report, and set no price."
    if not flow.is_unpriced:
        return
    if flow.sender == "mcp" and not _with_law(hops, "mcp"):
        yield "no switch port on its path has law mcp, so it goes by loss alone."
    for law in sorted(laws - set(_LINK_LAWS.values())):
        end = _with_law(hops, law)[0]
        yield f"{flow.sender} takes each mark of law {law} on {end.name} as a loss."
    if flow.sender == "mcp" and (distrusting := [end for end in hops if not end.link.trusted]):
        yield f"{distrusting[0].name} is not trusted, so from there on it cannot ask for fairness."


def _with_law(hops: list[LinkEnd], law: str) -> list[LinkEnd]:
    return [end for end in hops if end.link.queue.law == law]
