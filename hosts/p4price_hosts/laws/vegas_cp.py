from p4price_hosts.declaration import BETA, SenderLaw, Values
from p4price_hosts.keys import Count, Flag


class VegasCp(SenderLaw):
    name, number = "vegas-cp", 5
    summary = "Vegas/CP, which moves one packet a round towards what the price buys."
    keys = (
        Count("history", "The packets that a price is decoded from.", 50, 2, 128),
        BETA,
        Flag("min_rtt", "Goes by the least round trip, and not by the average."),
    )
    signals = ("ecn", "four-bits", "explicit")
    decodes_price = True

    def variant(self, keys: Values) -> str | None:
        return "by the least RTT" if keys["min_rtt"] else None
