"""The services that share a port between two classes by their numbers of flows.

They follow Podlesny, "Networking Mechanisms for Delay-Sensitive Applications", chapters 4 and 5.
"""

from collections.abc import Mapping
from functools import cache

from p4price.base.plugins import declared
from p4price.queueing.base import Service


@cache
def services() -> Mapping[str, type[Service]]:
    return {service.name: service for service in declared(__name__, Service)}
