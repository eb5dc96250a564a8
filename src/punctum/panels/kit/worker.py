"""Work done off the main thread, and calls put off until a burst of events has passed."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from qtpy.QtCore import QObject, QTimer, Signal
from qtpy.QtWidgets import QApplication

from punctum.base.errors import Cancelled
from punctum.base.progress import Progress
from punctum.base.text import error_text

T = TypeVar("T")
POLL_MS = 8

_threads = ThreadPoolExecutor(max_workers=12, thread_name_prefix="punctum")
_pending: set[object] = set()


def explain(error: Exception) -> str:
    """Return an error's message for a panel. A fault of ours also leaves a traceback in the log."""
    if not isinstance(error, ValueError | OSError):
        logging.getLogger("punctum").error("Unexpected error", exc_info=error)
    return error_text(error)


@dataclass(eq=False)
class _Task:
    on_done: Callable[[Any], object]
    future: Future[Any] = field(init=False)
    cancelled: bool = False
    latest: tuple[float, str] = (0.0, "")

    def report(self, fraction: float, text: str) -> None:
        if self.cancelled:
            raise Cancelled
        self.latest = (fraction, text)


class Runner(QObject):
    """Runs one piece of work at a time. Starting another cancels the one before."""

    progressed = Signal(float, str)
    busy_changed = Signal(bool)
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._tasks: list[_Task] = []
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)
        tasks = self._tasks
        self.destroyed.connect(lambda: _abandon(tasks))

    @property
    def busy(self) -> bool:
        """Whether a result is still to come."""
        return bool(self._tasks)

    def start(self, work: Callable[[Progress], T], on_done: Callable[[T], object]) -> None:
        """Call ``work(progress)`` in a thread, then ``on_done(result)`` on the main thread."""
        _abandon(self._tasks)
        task = _Task(on_done)
        task.future = _threads.submit(work, task.report)
        self._tasks.append(task)
        _pending.add(task.future)
        self._timer.start()
        self.busy_changed.emit(True)

    def cancel(self) -> None:
        """Stop the work at its next progress report, and drop its result."""
        _abandon(self._tasks)
        self._timer.stop()
        self.busy_changed.emit(False)

    def _poll(self) -> None:
        task = self._tasks[0]
        if not task.future.done():
            self.progressed.emit(*task.latest)
            return
        self.cancel()
        try:
            task.on_done(task.future.result())
        except Exception as error:
            self.failed.emit(explain(error))


def _abandon(tasks: list[_Task]) -> None:
    while tasks:
        task = tasks.pop()
        task.cancelled = True
        task.future.cancel()
        task.future.add_done_callback(_pending.discard)


class Debounced(QObject):
    """Calls ``action`` once, ``delay_ms`` after the first of a burst of requests."""

    def __init__(self, parent: QObject, action: Callable[[], object], delay_ms: int = 0) -> None:
        super().__init__(parent)
        self._action = action
        self._token = token = object()
        self._timer = QTimer(self, interval=delay_ms, singleShot=True)
        self._timer.timeout.connect(self.flush)
        self.destroyed.connect(lambda: _pending.discard(token))

    def request(self, *_: object) -> None:
        """Ask for a call. Any arguments are ignored, so any signal can be connected."""
        if self._token not in _pending:
            _pending.add(self._token)
            self._timer.start()

    @property
    def is_waiting(self) -> bool:
        """Whether a call has been asked for, and not yet made."""
        return self._token in _pending

    def flush(self) -> None:
        """Make the call now, if one is waiting."""
        if self._token in _pending:
            self._timer.stop()
            _pending.discard(self._token)
            self._action()


def wait_until_idle(timeout_s: float = 300) -> None:
    """Run the event loop until no work is left. For scripts and tests."""
    deadline = time.monotonic() + timeout_s
    QApplication.processEvents()
    while _pending:
        if time.monotonic() > deadline:
            raise TimeoutError("Background work did not finish.")
        time.sleep(0.003)
        QApplication.processEvents()
    QApplication.processEvents()
