"""Reads certificates and keys, and explains a bad one, which gRPC would only call a failure."""

import ssl
from typing import NoReturn

from p4price.base.text import read_bytes
from p4price.errors import InputError

_MAX_BYTES = 16 << 20


def read_authority(path: str) -> bytes:
    """The certificates that a peer's must be signed by."""
    pem = read_bytes(path, _MAX_BYTES)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError:
        raise InputError(f"{path}: this is not a certificate in PEM format") from None
    return pem


def read_identity(cert: str, key: str) -> tuple[bytes, bytes]:
    """A private key and its certificate chain, in the order that gRPC takes them."""

    def refuse_password() -> NoReturn:
        raise InputError(f"{key}: gRPC cannot use an encrypted key; decrypt it with `openssl pkey`")

    identity = read_bytes(key, _MAX_BYTES), read_authority(cert)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(cert, key, refuse_password)
    except ssl.SSLError:
        raise InputError(f"{key}: this is not the private key of {cert}, in PEM format") from None
    return identity
