"""Reads the files that people write."""

import io
import json
import os

from p4price.errors import InputError


def read_bytes(path: str | os.PathLike[str], limit: int) -> bytes:
    """Of a file of at most `limit` bytes, which is a whole number of MiB."""
    try:
        with open(path, "rb") as file:
            raw = file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None
    check_size(len(raw), path, limit)
    return raw


def check_size(size: int, source: object, limit: int) -> None:
    if size > limit:
        raise InputError(f"{source}: the file is over the limit of {limit >> 20} MiB")


def decode(raw: bytes, source: object, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. Each line ends in LF."""
    try:
        return io.TextIOWrapper(io.BytesIO(raw), json.detect_encoding(raw), errors).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source}:{line}: this is not {error.encoding.upper()} text; save the file as UTF-8"
        ) from None
