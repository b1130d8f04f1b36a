"""A flow's `sender`, and the keys that the senders declare."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import (
    FieldSerializationInfo,
    TypeAdapter,
    ValidationInfo,
    create_model,
    field_serializer,
    field_validator,
)

from p4price.base import fields, units
from p4price.base.problems import Problem
from p4price.errors import InputError
from p4price_hosts.declaration import GAIN, SenderLaw
from p4price_hosts.keys import Choice, Count, Key, Number, Rate, Time
from p4price_hosts.laws import DEFAULT_LAW, own_senders, sender_laws
from p4price_hosts.stock import STOCK_TCP, StockTcp
from p4price_lab.scenario.model.traffic_keys import TrafficKeys

OWN_SENDERS = tuple(own_senders())
NS3_SENDERS = tuple(name for name, stock in STOCK_TCP.items() if stock.ns3_type)

# The keys that only some senders take.
SENDER_KEYS = {name: {k.name: k for k in law.flow_keys} for name, law in sender_laws().items()}
_TAKERS = {
    key: [name for name in SENDER_KEYS if key in SENDER_KEYS[name]]
    for keys in SENDER_KEYS.values()
    for key in keys
}
PRICED_KEYS = ("transport", *_TAKERS)

Window = Annotated[float, fields.ranged(units.parse_window, 0.01, 1e6)]


class _Common(TrafficKeys):
    sender: Annotated[str, fields.choice("sender", (*OWN_SENDERS, *STOCK_TCP))] = DEFAULT_LAW
    transport: Annotated[str, fields.choice("transport", ("tcp", "udp"))] = "tcp"
    weight: Annotated[float, fields.ranged(units.parse_number, 0.001, 1e6)] = 1.0
    k: Annotated[float, fields.ranged(GAIN.parse, GAIN.low, GAIN.high)] = SenderLaw.gain
    min_window: Window | None = None
    initial_window: Window | None = None
    slow_start: fields.Flag = True
    paced: fields.Flag = True
    ecn: fields.Flag = False


def _key(name: str, sender: str | None = None) -> Key:
    """Two senders may mean different things by one key."""
    return SENDER_KEYS[sender if sender and sender in _TAKERS[name] else _TAKERS[name][0]][name]


def _unset(key: Key) -> Any:
    """A saved run notes this, so a number's default stays with its law."""
    return None if isinstance(key, Number) and key.default else key.default


@cache
def _type_of(name: str, sender: str | None) -> TypeAdapter[Any]:
    key = _key(name, sender)
    kind: Any = fields.Flag
    if isinstance(key, Number):
        limits = fields.ranged(key.parse, key.low, key.high, key.show)
        kind = Annotated[int if isinstance(key, Count) else float, limits]
    elif isinstance(key, Choice):
        kind = Annotated[str, fields.choice(name, key.choices)]
    return TypeAdapter(kind)


def refuse_taken_keys(taken: set[str]) -> None:
    for name in sorted(taken & _TAKERS.keys()):
        raise InputError(f"sender {_TAKERS[name][0]} declares '{name}', a key that flows have")


refuse_taken_keys(set(_Common.model_fields))
if TYPE_CHECKING:
    _Keys = _Common
else:
    _own = {name: (Any, _unset(_key(name))) for name in _TAKERS}
    _Keys = create_model("_Keys", __base__=_Common, **_own)


class SenderKeys(_Keys):
    @field_validator(*_TAKERS, mode="plain")
    @classmethod
    def _read_sender_key(cls, value: object, info: ValidationInfo) -> Any:
        assert info.field_name
        if value is None and _unset(_key(info.field_name, info.data.get("sender"))) is None:
            return None
        return _type_of(info.field_name, info.data.get("sender")).validate_python(value)

    @field_serializer(*_TAKERS, when_used="json-unless-none")
    def _write_sender_key(self, value: object, info: FieldSerializationInfo) -> Any:
        value = _type_of(info.field_name, self.sender).dump_python(value, warnings="error")
        key = _key(info.field_name, self.sender)
        return key.show(value) if isinstance(key, Rate | Time) else value

    def model_post_init(self, context: Any, /) -> None:
        super().model_post_init(context)
        defaults = {name: _unset(key) for name, key in SENDER_KEYS.get(self.sender, {}).items()}
        if law := sender_laws().get(self.sender):
            defaults["k"] = law.gain
        if self.stock:
            defaults["ecn"] = self.stock.ecn
        for key in defaults.keys() - self.model_fields_set:
            self.__dict__[key] = defaults[key]

    @property
    def stock(self) -> StockTcp | None:
        return STOCK_TCP.get(self.sender)

    @property
    def law(self) -> SenderLaw | None:
        """None if it has no sender, or if the kernel's or ns-3's own TCP runs it."""
        is_ours = self.has_sender and (self.transport == "udp" or not self.stock)
        return sender_laws().get(self.sender) if is_ours else None

    @property
    def own_keys(self) -> dict[str, Any]:
        """Its law's. A number that was left out may be None."""
        return {name: getattr(self, name) for name in SENDER_KEYS.get(self.sender, ())}

    @property
    def uses_own_law(self) -> bool:
        return self.law is not None

    @property
    def is_priced(self) -> bool:
        return bool((law := self.law) and law.is_priced)

    @property
    def is_unpriced(self) -> bool:
        """Whether it runs a law of ours that pays no price, and that no kernel has."""
        return self.uses_own_law and not self.is_priced and not self.stock

    @property
    def pays_by_time(self) -> bool:
        """Whether the weight stands for marks a second, and so is scaled by `weight_scale`."""
        return bool((law := self.law) and law.pays_by_time)

    def _sender_problems(self) -> Iterator[Problem]:
        for key in sorted(self.model_fields_set & _TAKERS.keys()):
            if self.sender not in _TAKERS[key]:
                senders = " or ".join(f"'sender: {name}'" for name in _TAKERS[key])
                yield Problem((key,), f"sender {self.sender} has no '{key}'; it needs {senders}")
        if self.has_sender and not self.law and self.transport == "udp":
            usable = ", ".join(sorted(sender_laws(), key=OWN_SENDERS.__contains__))
            yield Problem(
                ("transport",), f"{self.sender} runs only over TCP; over UDP, use {usable}"
            )
        if (law := sender_laws().get(self.sender)) and self.weight < law.least_weight:
            least = f"give at least {law.least_weight:g}"
            yield Problem(("weight",), f"{law.name}'s weight is {law.weight}; {least}")
