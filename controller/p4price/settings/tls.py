"""How the controller and a switch prove themselves to each other."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

from pydantic import BeforeValidator

from p4price.base.fields import text_of
from p4price.base.problems import Problem
from p4price.settings.files import FileName, WithFiles


class Tls(WithFiles):
    ca: FileName  # signed the switch's certificate
    cert: FileName | None = None
    key: FileName | None = None
    server_name: Annotated[str, BeforeValidator(lambda v: text_of(v, "a host name"))] | None = None

    _file_keys: ClassVar = ("ca", "cert", "key")
    _synonyms: ClassVar = {"cacert": "ca", "certificate": "cert", "private_key": "key"}

    def _problems(self) -> Iterator[Problem]:
        if (self.cert is None) != (self.key is None):
            yield Problem(("cert" if self.cert else "key",), "give 'cert' and 'key' together")
