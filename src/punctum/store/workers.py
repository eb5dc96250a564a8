"""Run many independent tasks on all cores, or on a dask cluster."""

import itertools
import logging
import math
import os
import statistics
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, Protocol

from punctum.base.errors import Cancelled, InputError
from punctum.base.progress import Progress, no_progress

POLL_S = 0.1
WATCH_S = 0.5
CONNECT_TIMEOUT_S = 15
START_TIMEOUT_S = 90
# Processes wait this long for more work, since starting them again takes seconds.
IDLE_S = 600
# So few tasks are not worth handing over, even to processes that are running already.
FEW_TASKS = 4
# What new processes take to load their libraries, and how long tasks are timed to compare with it.
START_S = 1.5
TRIAL_S = 0.5
# With a task on every core, threads inside the libraries would only compete.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)


@dataclass(frozen=True)
class Workers:
    """Where work runs: on ``cores`` of this machine, or a dask ``scheduler``.

    By default it runs on all cores, unless it is too short to repay starting their processes.
    """

    cores: int | None = None
    scheduler: str | None = None


ALL_CORES = Workers()


@dataclass(frozen=True)
class Outcome:
    """A task's value, or the error that it ended in."""

    name: str
    value: Any = None
    error: Exception | None = None


class _Pool(Protocol):
    def capacity(self) -> int: ...
    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future[Any]: ...
    def close(self) -> None: ...


def run_tasks(
    work: Callable[..., Any],
    names: list[str],
    arguments: Callable[[str], Iterable[Any]],
    *,
    workers: Workers = ALL_CORES,
    progress: Progress = no_progress,
    verb: str = "Working on",
) -> Iterator[Outcome]:
    """Yield the outcome of ``work(*arguments(name))`` for each name, as each finishes.

    Only a few tasks are under way at once, so memory does not grow with their number.
    """
    if not names:
        return
    waiting, running = deque(names), dict[Future[Any], str]()
    # When a process dies, all tasks under way fail with it. Each then gets a turn on its own.
    suspects: set[str] = set()
    counter, done = itertools.count(1), 0
    with closing(_pool(workers, len(names), progress)) as pool:
        try:
            while waiting or running:
                current = next(iter(running.values())) if running else waiting[0]
                progress(done / len(names), f"{verb} {current} ({done} of {len(names)} done)")
                room = 1 if suspects else pool.capacity()
                while waiting and len(running) < room:
                    name = waiting.popleft()
                    running[_submitted(pool, work, arguments, name)] = name
                for future in wait(running, POLL_S, FIRST_COMPLETED).done:
                    name, error = running.pop(future), future.exception()
                    if isinstance(error, BrokenExecutor) and name not in suspects:
                        suspects.add(name)
                        waiting.appendleft(name)
                        continue
                    suspects.discard(name)
                    done = next(counter)
                    yield _outcome(name, future)
        finally:
            for future in running:
                future.cancel()


def _submitted(
    pool: _Pool, work: Callable[..., Any], arguments: Callable[[str], Iterable[Any]], name: str
) -> Future[Any]:
    try:
        return pool.submit(work, *arguments(name))
    except Cancelled:
        raise
    except Exception as error:  # One bad file must not stop the others.
        failed: Future[Any] = Future()
        failed.set_exception(error)
        return failed


def _outcome(name: str, future: Future[Any]) -> Outcome:
    error = future.exception()
    if isinstance(error, BrokenExecutor):
        error = InputError("The process that worked on it was killed, perhaps for lack of memory.")
    if isinstance(error, Exception):
        return Outcome(name, error=error)
    return Outcome(name, future.result())


def _pool(workers: Workers, tasks: int, progress: Progress) -> _Pool:
    if workers.scheduler:
        return _Cluster(workers.scheduler)
    if workers.cores is None:
        return _AsNeeded(tasks, progress)
    return _started(_Processes(workers.cores), progress) if workers.cores > 1 else _ThisThread()


def _started(pool: _Pool, progress: Progress) -> _Pool:
    """Return a pool once a worker answers. A locked-down computer may let none start."""
    deadline = time.monotonic() + START_TIMEOUT_S
    try:
        answer = pool.submit(os.getpid)
        while not wait([answer], POLL_S).done and time.monotonic() < deadline:
            progress(0, "Starting the workers")
        answer.result(0)
    except (OSError, RuntimeError, ImportError) as error:
        logging.getLogger("punctum.workers").warning(
            "Worker processes could not start (%s), so one process does all the work.",
            str(error).partition("\n")[0].rstrip(".") or "none answered",
        )
        return _ThisThread()
    return pool


class _ThisThread:
    def capacity(self) -> int:
        return 1

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(work(*arguments))
        return future

    def close(self) -> None:
        pass


class _AsNeeded:
    """Works in this thread, until the tasks so far show that processes would finish sooner."""

    def __init__(self, tasks: int, progress: Progress) -> None:
        import loky

        self._cores, self._left, self._progress = loky.cpu_count(), tasks, progress
        self._spent = 0.0
        self._savings: list[float] = []
        self._chosen: _Pool | None = None

    def capacity(self) -> int:
        if self._chosen is None and self._processes_repay():
            self._chosen = _started(_Processes(self._cores), self._progress)
        return self._chosen.capacity() if self._chosen else 1

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        self._left -= 1
        if self._chosen:
            return self._chosen.submit(work, *arguments)
        wall, cpu = time.perf_counter(), time.process_time()
        future = _ThisThread().submit(work, *arguments)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        self._spent += wall
        # A task whose libraries already use several cores has that much less to gain.
        self._savings.append(wall - cpu / self._cores)
        return future

    def close(self) -> None:
        pass

    def _processes_repay(self) -> bool:
        if self._cores == 1 or self._left < 2:
            return False
        if self._left > FEW_TASKS and time.monotonic() - _Processes.used_at < IDLE_S:
            return True
        if self._spent < TRIAL_S:
            return False
        # The median, since the first task also loads what the others need.
        return statistics.median_low(self._savings) * self._left > START_S


class _Processes:
    """Processes that stay for the next step of a run, and are replaced if one dies."""

    used_at = -math.inf

    def __init__(self, cores: int) -> None:
        self._cores = cores

    def capacity(self) -> int:
        return 2 * self._cores

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        import loky

        executor = loky.get_reusable_executor(
            self._cores,
            timeout=IDLE_S,
            env=ONE_THREAD,
            initializer=_end_with,
            initargs=(os.getpid(),),
        )
        future: Future[Any] = executor.submit(work, *arguments)
        _Processes.used_at = time.monotonic()
        return future

    def close(self) -> None:
        pass


def _end_with(parent_id: int) -> None:
    """End this process when the program that started it has ended, even if that was killed."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(WATCH_S)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class _Cluster:
    """A dask cluster, which itself gives a dead worker's tasks to another."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError("A cluster needs: pip install 'napari-punctum[cluster]'") from error
        try:
            self._client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No dask scheduler answers at {address}: {error}") from error
        self._executor = self._client.get_executor(pure=False)

    def capacity(self) -> int:
        try:
            return 2 * max(sum(self._client.nthreads().values()), 1)
        except Exception as error:  # Its type depends on how far dask got in noticing.
            raise InputError(
                "The dask scheduler was lost. Run again to finish the rest."
            ) from error

    def submit(self, work: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = self._executor.submit(work, *arguments)
        return future

    def close(self) -> None:
        self._client.close()
