"""Expressions: the operands and operators of the JSON, as values."""

from collections.abc import Sequence

from p4price_switch.translate import values
from p4price_switch.translate.headers import Field, Header, Stack
from p4price_switch.translate.layout import Layout
from p4price_switch.translate.source import MAX_BITS, Json, UnsupportedError, hexstr, number
from p4price_switch.translate.values import Value, constant, truth, unsigned


def assign_value(field: Field, value: Value) -> str:
    code = value.word if field.width <= 64 else value.code
    return field.store(code, fits=value.within(0, (1 << field.width) - 1))


class Scope:
    """Translates operands. Inside an action, `params` are the widths of its parameters."""

    def __init__(self, layout: Layout, params: Sequence[int] = ()) -> None:
        self.layout = layout
        self._params = params

    def value(self, node: Json) -> Value:
        node = _unwrap(node)
        if "op" in node:
            return self._operation(node)
        kind, content = node["type"], node["value"]
        if kind == "hexstr":
            return constant(hexstr(content))
        if kind == "bool":
            return constant(int(bool(content)))
        if kind in ("runtime_data", "local"):
            index = number(content, "a parameter index", 0, len(self._params) - 1)
            width, low = self._params[index], f"params[{index}]"
            return unsigned(f"wide(tops[{index}], {low})" if width > 64 else low, width)
        field = self.field(node)
        if field.varbit:
            raise UnsupportedError(f"computing with the varbit {field.name!r}")
        value = values.of_field(field)
        return values.wrap_signed(value, field.width) if field.signed else value

    def whole(self, node: Json, use: str) -> str:
        """C for a value whose every bit matters. A negative one reads as a huge one."""
        value = self.value(node)
        values.signedness(use, value)
        return value.code

    def condition(self, node: Json) -> str:
        value = self.value(node)
        if value.fits_word:
            return f"!equal_word({value.word}, 0)"
        values.signedness("a condition", value)
        return f"!equal({value.code}, 0)"

    def fixed(self, node: Json, what: str, low: int, high: int) -> int:
        value = self.value(node)
        if value.low != value.high:
            raise UnsupportedError(f"{what} that is not a constant")
        return number(value.low, what, low, high)

    def field(self, node: Json) -> Field:
        node = _unwrap(node)
        if node.get("type") == "stack_field":
            stack, name = node["value"]
            return self.layout.stacks[stack].last.field(name)
        return self.layout.field(_name_of(node, "field"))

    def header(self, node: Json) -> Header:
        return self.layout.headers[_name_of(node, "header")]

    def stack(self, node: Json) -> Stack:
        return self.layout.stacks[_name_of(node, "header_stack")]

    def _operation(self, node: Json) -> Value:
        op, left, right = node["op"], node.get("left"), node.get("right")
        if op == "-" and left is None:
            left = {"type": "hexstr", "value": "0"}
        if op in values.BINARY:
            return values.BINARY[op](self.value(left), self.value(right))
        if op in ("d2b", "b2d"):
            return truth(self.condition(right))
        if op == "not":
            return truth(f"!({self.condition(right)})")
        if op in ("and", "or"):
            joint = "&&" if op == "and" else "||"
            return truth(f"{self.condition(left)} {joint} {self.condition(right)}")
        if op == "~":
            return values.complement(self.value(right))
        if op == "?":
            return values.choice(self.condition(node["cond"]), self.value(left), self.value(right))
        if op in values.CASTS:
            return self._cast(op, _unwrap(left), self.fixed(right, "a cast width", 1, MAX_BITS))
        if op == "valid":
            return truth(self.header(right).valid)
        if op == "size_stack":
            return unsigned(self.stack(right).next, 8)
        if op == "last_stack_index":
            return unsigned(f"((uint64_t){self.stack(right).next} - 1)", 64)
        raise _unknown(node)

    def _cast(self, op: str, node: Json, width: int) -> Value:
        if op == "usat_cast" and node.get("op") == "-" and node.get("left") is not None:
            value = values.excess(self.value(node["left"]), self.value(node["right"]))
        else:
            value = self.value(node)
        return values.CASTS[op](value, width)


def _unwrap(node: Json) -> Json:
    while node.get("type") == "expression":
        node = node["value"]
    return node


def _name_of(node: Json, kind: str) -> Json:
    node = _unwrap(node)
    if node.get("type") != kind:
        raise _unknown(node)
    return node["value"]


def _unknown(node: Json) -> UnsupportedError:
    if node.get("op") in ("access_field", "dereference_header_stack"):
        return UnsupportedError("a header stack index that is not a constant")
    if "op" in node:
        return UnsupportedError(f"the operator {node['op']!r}")
    return UnsupportedError(f"an operand of type {node['type']!r} in this place")
