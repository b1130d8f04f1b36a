"""Lets a long command save its work though its terminal, or the reader of its output, has gone."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from p4price.errors import P4PriceError


class _Stream:
    def __init__(self, stream: TextIO, *, is_only_progress: bool) -> None:
        self._stream, self._is_only_progress = stream, is_only_progress

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            with open(os.devnull, "wb") as nowhere:  # for what is still in its buffer, too
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if not self._is_only_progress and error.errno not in (errno.EIO, errno.EPIPE):
                raise P4PriceError(f"cannot write standard output: {error.strerror}") from None
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def outliving_the_terminal() -> Iterator[None]:
    out: Any = sys.stdout and _Stream(sys.stdout, is_only_progress=False)
    err: Any = sys.stderr and _Stream(sys.stderr, is_only_progress=True)
    with redirect_stdout(out), redirect_stderr(err):
        yield
