"""The ns3 target: the same pipeline, controller and sender laws, in virtual time."""

from p4price_lab.runners.ns3.build import unavailable
from p4price_lab.runners.ns3.runner import run

__all__ = ["run", "unavailable"]
