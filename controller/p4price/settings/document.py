"""A YAML or JSON file as plain data that remembers its lines."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from p4price.base.model import ModelT, problems_in
from p4price.base.problems import Place, Problem, ProblemsError, dotted, quoted
from p4price.base.text import check_size, decode, read_bytes
from p4price.errors import InputError
from p4price.settings.syntax import parse_tree

MAX_FILE_BYTES = 4 * 2**20
MAX_PROBLEMS_SHOWN = 20


@dataclass
class Document:
    source: str
    text: str = ""
    data: dict[str, Any] = field(default_factory=dict)  # its leaves are all text or None
    lines: dict[Place, int] = field(default_factory=dict)
    repeated_keys: list[Problem] = field(default_factory=list)
    # The places that an override replaced, each with the override's path as it was typed.
    overridden: dict[Place, str] = field(default_factory=dict)

    @property
    def is_scenario(self) -> bool:
        """Whether this is meant as a scenario. A network file maps its switches' names."""
        if isinstance(self.data.get("switches"), dict):
            return bool(self.data.keys() & {"flows", "duration"})
        return bool(self.data.keys() & {"flows", "duration", "hosts", "links", "topology"})

    def validate(self, model: type[ModelT]) -> ModelT:
        try:
            result = model.model_validate(self.data)
        except ValidationError as error:
            raise self.error([*self.repeated_keys, *problems_in(error)]) from None
        if self.repeated_keys:
            raise self.error(self.repeated_keys)
        return result

    def error(self, problems: Iterable[Problem]) -> InputError:
        """One line for each problem, in the order of the file."""
        ordered = sorted(dict.fromkeys(problems), key=self._line)
        messages = [self.describe(problem) for problem in ordered[:MAX_PROBLEMS_SHOWN]]
        if len(ordered) > MAX_PROBLEMS_SHOWN:
            messages.append("... and more; fix these first")
        return InputError("\n".join(messages))

    def describe(self, problem: Problem) -> str:
        place, line = problem.place, self._line(problem)
        where = f"{self.source}:{line}" if line else self.source
        for length in range(1, len(place) + 1):
            if path := self.overridden.get(place[:length]):
                where = f"{self.source} (override {quoted(path)})"
        return ": ".join(filter(None, (where, dotted(place), problem.message)))

    def _line(self, problem: Problem) -> int:
        """The line of the place or, if the file leaves it out, of the nearest that holds it."""
        place = problem.place
        while place and place not in self.lines:
            place = place[:-1]
        return problem.line or self.lines.get(place, 0)


def read_document(path: str | os.PathLike[str]) -> Document:
    source = os.fspath(path)
    return parse_document(decode(read_bytes(source, MAX_FILE_BYTES), source), source)


def parse_document(text: str, source: str) -> Document:
    check_size(len(text), source, MAX_FILE_BYTES)
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    try:
        data, lines, repeated_keys = parse_tree(text)
    except ProblemsError as error:
        raise Document(source).error(error.problems) from None
    if data is None:
        raise InputError(f"{source}: the file is empty")
    if not isinstance(data, dict):
        raise InputError(f"{source}:{lines[()]}: expected 'key: value' lines, not {quoted(data)}")
    return Document(source, text, data, lines, repeated_keys)
