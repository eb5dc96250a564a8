"""Work on an image's bands side by side. OpenCV releases the interpreter while it computes."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2

T = TypeVar("T")
MAX_THREADS = 4
FEW_BANDS = 4


def for_each_band(work: Callable[[int], T], starts: Sequence[int]) -> list[T]:
    """Return the results in order. OpenCV's thread count holds, which a batch sets to one."""
    threads = min(cv2.getNumThreads(), MAX_THREADS)
    if threads < 2 or len(starts) <= FEW_BANDS:
        return [work(start) for start in starts]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, starts))
