"""Decides which controller may write ("Client Arbitration" in P4Runtime's specification)."""

from queue import SimpleQueue
from typing import Any

from p4price.proto import code_pb2
from p4price.proto import p4runtime_pb2 as p4rt
from p4price_switch.server.status import invalid, unimplemented
from p4price_switch.tables import RequestError

MAX_SESSIONS = 16


class Session:
    """One StreamChannel. Its outbox holds responses, then None or the error that ends it."""

    def __init__(self) -> None:
        self.outbox: SimpleQueue[Any] = SimpleQueue()
        self.announced = False
        self.election_id: int | None = None


class Arbiter:
    """Knows only the default role. The caller holds a lock around every method."""

    def __init__(self, device_id: int) -> None:
        self._device_id = device_id
        self._sessions: list[Session] = []
        self._highest: int | None = None  # ever seen, so it outlives its controller

    @property
    def primary(self) -> Session | None:
        if self._highest is None:
            return None
        return next((s for s in self._sessions if s.election_id == self._highest), None)

    def check_device(self, device_id: int) -> None:
        if device_id != self._device_id:
            raise RequestError("NOT_FOUND", f"this is device {self._device_id}, not {device_id}")

    def check_writer(self, request: Any) -> None:
        self.check_device(request.device_id)
        if request.role or request.role_id:
            raise RequestError("NOT_FOUND", "there is only the default role")
        if self.primary is None or _election_id(request) != self._highest:
            raise RequestError("PERMISSION_DENIED", "only the primary controller may write")

    def join(self) -> Session:
        if len(self._sessions) >= MAX_SESSIONS:
            raise RequestError("RESOURCE_EXHAUSTED", f"{MAX_SESSIONS} streams are open already")
        self._sessions.append(Session())
        return self._sessions[-1]

    def leave(self, session: Session) -> None:
        was_primary = session is self.primary
        if session in self._sessions:
            self._sessions.remove(session)
        if was_primary:
            self._notify(self._sessions)

    def update(self, session: Session, claim: Any) -> None:
        if session not in self._sessions:  # it hung up while this message waited
            return
        has_role = claim.role.name or claim.role.id
        if session.announced and (has_role or claim.device_id != self._device_id):
            raise RequestError("FAILED_PRECONDITION", "a stream cannot change its device or role")
        self.check_device(claim.device_id)
        if has_role or claim.role.HasField("config"):
            raise unimplemented("roles")
        claimed = _election_id(claim)
        others = (other.election_id for other in self._sessions if other is not session)
        if claimed is not None and claimed in others:
            raise invalid("another controller has this election id")
        was_primary = session is self.primary
        session.announced, session.election_id = True, claimed
        if claimed is not None:
            self._highest = max(claimed, self._highest or 0)
        self._notify(self._sessions if was_primary or session is self.primary else [session])

    def _notify(self, sessions: list[Session]) -> None:
        primary = self.primary
        for session in sessions:
            response = p4rt.StreamMessageResponse()
            notice = response.arbitration
            notice.device_id = self._device_id
            if self._highest is not None:
                notice.election_id.high, notice.election_id.low = divmod(self._highest, 1 << 64)
            if session is primary:
                notice.status.code, notice.status.message = code_pb2.OK, "you are the primary"
            elif primary:
                notice.status.code = code_pb2.ALREADY_EXISTS
                notice.status.message = "another controller is the primary"
            else:
                notice.status.code = code_pb2.NOT_FOUND
                notice.status.message = "there is no primary; it takes the highest election id yet"
            if session.announced:
                session.outbox.put(response)


def _election_id(message: Any) -> int | None:
    if not message.HasField("election_id"):
        return None
    return int(message.election_id.high << 64 | message.election_id.low)
