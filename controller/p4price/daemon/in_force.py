"""The settings that one switch runs: the network file's, with the live changes on top."""

import threading
import time
from collections.abc import Mapping

from p4price.base.model import Model
from p4price.connect import Connection
from p4price.control.record import Record
from p4price.daemon.journal import Journal, Role
from p4price.daemon.shared import Shared
from p4price.daemon.store import LiveChange, applied, standing
from p4price.errors import P4PriceError
from p4price.settings import Port, SwitchSettings
from p4price.settings.describe import describe_port

_GRACE_SECONDS = 60.0


class InForce:
    """It outlives a connection. The caller of `resume` or `change` must hold `lock`."""

    def __init__(
        self, name: str, settings: SwitchSettings, shared: Shared, journal: Journal
    ) -> None:
        self.lock = threading.Lock()  # for the next two, and for writes to the switch
        self.changes: dict[int, LiveChange] = {}
        self._file = settings  # the last that the switch took
        self._tried: SwitchSettings | None = None  # the last that we gave it
        # Changes to ports that the file lost in whole or part, with the end of their grace.
        self._suspended: dict[int, tuple[LiveChange, float]] = {}
        self._name = name
        self._shared = shared
        self._journal = journal

    def has_tried(self, settings: SwitchSettings) -> bool:
        return settings is self._tried

    def opening(self, settings: SwitchSettings) -> SwitchSettings:
        """For a new connection: these, and if the switch does not take them, the last it had."""
        has_failed = self.has_tried(settings) and self._journal.last_role is Role.PRIMARY
        self._tried = self._file if has_failed else settings
        return self._tried

    def inherit(
        self, settings: SwitchSettings, saved: dict[int, LiveChange], record: Record | None
    ) -> dict[int, LiveChange]:
        """The live changes of a primary that ran the same settings, perhaps on another machine."""
        if not (record and settings.origin and settings.origin.is_copy(record.origin)):
            return saved
        changes = {
            number: LiveChange(file=in_file, live=live)
            for number, live in record.ports.items()
            if live != (in_file := settings.ports.get(number, Port()))
        }
        if changes != saved:
            try:
                self._shared.store.save(self._name, changes)
            except P4PriceError as error:
                self._journal.note(f"warning: its live changes will not outlast us, as {error}")
        return changes

    def resume(self, settings: SwitchSettings, saved: dict[int, LiveChange]) -> None:
        """Takes note of what a new connection has configured."""
        self._file, self.changes = settings, saved

    def change(
        self, connection: Connection, port: int, values: Mapping[str, object] | None
    ) -> Port:
        in_file = self._file.ports.get(port, Port())
        previewed = connection.controller.preview(port, values or {})
        live = in_file if values is None else previewed
        changes = self.changes | {port: LiveChange(file=in_file, live=live)}
        if live == in_file:
            del changes[port]
        self._move(connection, self._file, changes)
        self._suspended.pop(port, None)
        self._journal.note(f"port {port} set: {describe_port(live)}")
        return live

    def follow(self, connection: Connection, settings: SwitchSettings) -> None:
        """Moves the switch to the file's settings, or leaves it as it is if it refuses them."""
        with self.lock:
            before, self._tried = self._file, settings
            now = time.monotonic()
            graced = {n: one for n, one in self._suspended.items() if now < one[1]}
            known = graced | {n: (one, now + _GRACE_SECONDS) for n, one in self.changes.items()}
            changes = standing(settings, {n: change for n, (change, _) in known.items()})
            returned = sorted(changes.keys() - self.changes.keys())
            overtaken = sorted(self.changes.keys() - changes.keys())
            try:
                written = self._move(connection, settings, changes)
            except P4PriceError as error:
                if settings is before:
                    raise
                self._keep_old_settings(connection, error)
                return
            self._suspended = {
                number: (change, end)
                for number, (change, end) in known.items()
                if number not in changes and _is_part(settings.ports.get(number), change.file)
            }
        for number in returned:
            self._journal.note(f"port {number} is back in the file, and so is its live change")
        for number in overtaken:
            self._journal.note(f"port {number} follows the file again, which has changed")
        if settings != before:
            self._journal.note(f"reloaded, {written} entries written")

    def _move(
        self, connection: Connection, settings: SwitchSettings, changes: dict[int, LiveChange]
    ) -> int:
        wanted = applied(settings, changes)
        connection.check(wanted)
        connection.switch.check_session()
        store, is_news = self._shared.store, changes != self.changes
        if is_news:
            try:
                store.save(self._name, changes)
            except P4PriceError as error:
                if changes != standing(settings, self.changes):
                    raise
                # Only what the file has overtaken was to go, and that no longer applies.
                self._journal.note(f"warning: an old live change stays saved, as {error}")
                is_news = False
        try:
            written = connection.controller.update(wanted)
        except P4PriceError:
            if is_news:
                store.save(self._name, self.changes)
            raise
        self._file, self.changes = settings, changes
        return written

    def _keep_old_settings(self, connection: Connection, refusal: P4PriceError) -> None:
        """Raises if the switch has failed, and not refused: it gets the file on its return."""
        try:
            connection.switch.check_session()
            connection.controller.configure(connection.controller.tuned)
        except P4PriceError:
            self._tried = None
            raise
        self._shared.refused_reloads += 1
        self._journal.note(f"cannot take the file, and keeps its old settings: {refusal}")


def _is_part(part: object, whole: object) -> bool:
    """Whether a file that was cut short could say `part` where the whole file says `whole`."""
    if isinstance(part, Model):
        return all(
            _is_part(getattr(part, key), getattr(whole, key, None)) for key in part.model_fields_set
        )
    return part is None or part == whole
