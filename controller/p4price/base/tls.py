"""Reads certificates and keys, and explains a bad one, which gRPC would only call a failure."""

import ssl
from pathlib import Path
from typing import NoReturn

from p4price.errors import InputError


def read_authority(path: str) -> bytes:
    """The certificates that a peer's must be signed by."""
    pem = _read(path)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError:
        raise InputError(f"{path}: this is not a certificate in PEM format") from None
    return pem


def read_identity(cert: str, key: str) -> tuple[bytes, bytes]:
    """A private key and its certificate chain, in the order that gRPC takes them."""

    def refuse_password() -> NoReturn:
        raise InputError(f"{key}: gRPC cannot use an encrypted key; decrypt it with `openssl pkey`")

    identity = _read(key), read_authority(cert)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(cert, key, refuse_password)
    except ssl.SSLError:
        raise InputError(f"{key}: this is not the private key of {cert}, in PEM format") from None
    return identity


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
