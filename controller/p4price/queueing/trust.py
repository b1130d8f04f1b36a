"""What an untrusted port takes from the packets that arrive there."""

from dataclasses import dataclass

from p4price.mechanisms.values import DscpSet, Values

LOCAL_POOL = range(3, 64, 4)
FAIRNESS_REQUEST = 0x30  # the fairing and this-path bits of a DSCP in that pool


@dataclass(frozen=True)
class Distrust(Values):
    table = "untrusted_ports"
    action = "distrust"

    delay_dscps: DscpSet

    def v1model(self) -> dict[str, int]:
        return {"delay_dscps": self.delay_dscps}
