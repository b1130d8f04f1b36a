"""Turns our errors into gRPC statuses."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from p4price.errors import InputError, P4PriceError
from p4price.proto import code_pb2, status_pb2
from p4price.proto import p4runtime_pb2 as p4rt
from p4price_switch.tables import RequestError

# Clients drop a status of more than a few KB, and see only RESOURCE_EXHAUSTED.
_MAX_MESSAGE = 1000
_EXPLAINED_FAILURES = 8

Outcomes = list[RequestError | None]  # of a batch's items


def invalid(problem: str) -> RequestError:
    return RequestError("INVALID_ARGUMENT", problem)


def unimplemented(feature: str) -> RequestError:
    return RequestError("UNIMPLEMENTED", f"the built-in target does not implement {feature}")


def attempt(handle: Callable[[Any], None], items: Iterable[Any]) -> Outcomes:
    outcomes: Outcomes = []
    for item in items:
        try:
            handle(item)
            outcomes.append(None)
        except RequestError as error:
            outcomes.append(error)
    return outcomes


@contextmanager
def reporting(context: Any) -> Iterator[None]:
    try:
        yield
    except P4PriceError as error:
        code = "INVALID_ARGUMENT" if isinstance(error, InputError) else "INTERNAL"
        if isinstance(error, RequestError):
            code = error.code
        context.abort(grpc.StatusCode[code], str(error)[:_MAX_MESSAGE])


def report_batch(context: Any, outcomes: Outcomes) -> None:
    """If any item failed, ends the call with UNKNOWN and one p4.v1.Error for each item."""
    failures = [outcome for outcome in outcomes if outcome]
    if not failures:
        return
    summary = f"{len(failures)} of {len(outcomes)} failed; the first: {failures[0]}"[:_MAX_MESSAGE]
    status = status_pb2.Status(code=code_pb2.UNKNOWN, message=summary)
    explained = failures[:_EXPLAINED_FAILURES]
    for outcome in outcomes:
        error = p4rt.Error(canonical_code=code_pb2.Code.Value(outcome.code if outcome else "OK"))
        if outcome in explained:
            error.message = str(outcome)[:_MAX_MESSAGE]
        status.details.add().Pack(error)
    context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
    context.abort(grpc.StatusCode.UNKNOWN, summary)
