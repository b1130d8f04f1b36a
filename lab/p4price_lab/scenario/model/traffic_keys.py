"""A flow's `traffic`, and the keys that the kinds of traffic declare."""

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

from p4price.base.fields import choice
from p4price.base.model import Model
from p4price.base.problems import Problem
from p4price_lab.scenario.traffic import KINDS, Traffic

TRAFFIC_KEYS = {name: tuple(kind.model_fields) for name, kind in KINDS.items()}
_TAKERS = {
    key: [name for name in KINDS if key in TRAFFIC_KEYS[name]]
    for keys in TRAFFIC_KEYS.values()
    for key in keys
}


class _Named(Model):
    traffic: Annotated[str, choice("traffic", KINDS)] = "bulk"


if TYPE_CHECKING:
    _Keys = _Named
else:
    _Keys = create_model("_Keys", __base__=_Named, **dict.fromkeys(_TAKERS, (Any, None)))


@cache
def _type_of(key: str, traffic: str | None) -> TypeAdapter[Any]:
    """Two kinds may mean different things by one key."""
    kind = KINDS[traffic if traffic and traffic in _TAKERS[key] else _TAKERS[key][0]]
    return TypeAdapter(kind.model_fields[key].rebuild_annotation())


class TrafficKeys(_Keys):
    """A key of another kind than the flow's is None."""

    @field_validator(*_TAKERS, mode="plain")
    @classmethod
    def _read_key(cls, value: object, info: ValidationInfo) -> Any:
        return _type_of(info.field_name, info.data.get("traffic")).validate_python(value)

    @field_serializer(*_TAKERS, when_used="json-unless-none")
    def _write_key(self, value: object, info: FieldSerializationInfo) -> Any:
        adapter = _type_of(info.field_name, self.traffic)
        return adapter.dump_python(value, mode="json", warnings="error")

    def model_post_init(self, context: Any, /) -> None:
        for key, field in KINDS[self.traffic].model_fields.items():
            if key not in self.model_fields_set and not field.is_required():
                self.__dict__[key] = field.default

    @property
    def kind(self) -> Traffic:
        """Its kind of traffic, with its values for that kind's keys."""
        values = {key: getattr(self, key) for key in TRAFFIC_KEYS[self.traffic]}
        return KINDS[self.traffic].model_construct(**values)

    @property
    def has_sender(self) -> bool:
        """Whether the traffic is under congestion control, so that `sender` applies."""
        return KINDS[self.traffic].has_sender

    @property
    def files(self) -> dict[str, str]:
        """The paths that it names, by key."""
        keys = KINDS[self.traffic].file_keys
        return {key: path for key in keys if (path := getattr(self, key))}

    def _traffic_problems(self) -> Iterator[Problem]:
        for key in sorted(self.model_fields_set & _TAKERS.keys()):
            if self.traffic not in _TAKERS[key]:
                kinds = " or ".join(f"'traffic: {name}'" for name in _TAKERS[key])
                yield Problem((key,), f"{self.traffic} traffic has no '{key}'; it needs {kinds}")
        for key, field in KINDS[self.traffic].model_fields.items():
            if field.is_required() and key not in self.model_fields_set:
                example = f", such as '{key}: {field.examples[0]}'" if field.examples else ""
                yield Problem(("traffic",), f"{self.traffic} traffic needs a {key}{example}")
