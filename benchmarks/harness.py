"""What the benchmarks share. Each ``bench_*.py`` has a ``measure()`` that yields rows."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CPU_CLOCK = os.environ.get("PUNCTUM_CLOCK") == "cpu"


@dataclass(frozen=True)
class Row:
    """One measured figure. With neither bound it is reported and has no target.

    A ``headline`` row also goes into the manual, where its words must make sense on their own.
    """

    what: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None
    method: str = ""
    headline: bool = False

    @property
    def met(self) -> bool:
        above = self.at_least is None or self.value >= self.at_least
        return above and (self.at_most is None or self.value <= self.at_most)


def speedup(
    what: str, ours: float, peer: float, target: float, method: str = "", headline: bool = False
) -> Row:
    """Make a row from our seconds and the peer's."""
    clock = " of CPU time" if CPU_CLOCK else ""
    method = f"{ours:.3g} s against {peer:.3g} s{clock}. {method}".strip()
    return Row(what, peer / ours, "x", at_least=target, method=method, headline=headline)


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the best of several times: wall time, or CPU time with PUNCTUM_CLOCK=cpu."""
    clock = time.process_time if CPU_CLOCK else time.perf_counter
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def data_dir() -> Path | None:
    """Return the folder of real data, if PUNCTUM_DATA names one."""
    folder = os.environ.get("PUNCTUM_DATA")
    return Path(folder) if folder else None
