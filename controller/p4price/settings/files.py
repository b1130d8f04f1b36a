"""Settings that name files."""

import os
from typing import Annotated, ClassVar, TypeVar

from pydantic import BeforeValidator

from p4price.base.fields import text_of
from p4price.base.model import Model

FileName = Annotated[str, BeforeValidator(lambda value: text_of(value, "a file's name"))]
_Self = TypeVar("_Self", bound="WithFiles")


class WithFiles(Model):
    _file_keys: ClassVar[tuple[str, ...]]

    def beside(self: _Self, folder: str) -> _Self:
        """With relative names taken from this folder."""
        names = {key: name for key in self._file_keys if (name := getattr(self, key))}
        paths = {key: os.path.join(folder, os.path.expanduser(name)) for key, name in names.items()}
        return self.model_copy(update=paths)
