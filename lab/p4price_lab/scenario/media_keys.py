"""The keys of a flow whose traffic is video or calls."""

from typing import Annotated

from pydantic import BeforeValidator

from p4price.base import units
from p4price.base.fields import Flag, Period, choice, ranged, text_of, whole
from p4price.base.model import Model
from p4price_hosts.media.native import ADMISSIONS, MAX_LEVELS
from p4price_hosts.media.playlist import MEMORY, PROBING_TIME, VideoRule

VIDEO_RULE_KEYS = tuple(VideoRule.__dataclass_fields__)
MEDIA_TRAFFIC_KEYS = {
    "video": ("trace", "level", *VIDEO_RULE_KEYS),
    "calls": ("trace", "level", "load", "holding", "admission", "memory", "probing_time"),
}


def _erlangs(text: str) -> float:
    return units.parse_number(text, ("erlang", "erlangs", "erl"))


class MediaKeys(Model):
    trace: Annotated[str, BeforeValidator(lambda value: text_of(value, "a CSV file"))] | None = None
    level: Annotated[int, whole(1, MAX_LEVELS)] = 1

    adapt: Flag = VideoRule.adapt
    gain: Annotated[float, ranged(units.parse_number, 1e-5, 1)] = VideoRule.gain
    f_incr: Annotated[float, ranged(units.parse_number, 1, 100)] = VideoRule.f_incr
    f_decr: Annotated[float, ranged(units.parse_number, 0.01, 1)] = VideoRule.f_decr
    random_increase: Flag = VideoRule.random_increase
    rearm: Period = VideoRule.rearm
    pause: Flag = VideoRule.pause

    load: Annotated[float, ranged(_erlangs, 0.01, 1e5)] = 10.0
    holding: Period = 5.0
    admission: Annotated[str, choice("admission", ADMISSIONS)] = "passive"
    memory: Period = MEMORY
    probing_time: Period = PROBING_TIME
