"""Sharing work between cores without changing the result."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Value = TypeVar("Value")
Other = TypeVar("Other")


def thread_count() -> int:
    """`OMP_NUM_THREADS` where it is set, else every core."""
    return max(1, int(os.environ.get("OMP_NUM_THREADS", "").split(",")[0] or os.cpu_count() or 1))


def map_chunks(work: Callable[[slice], Value], length: int, chunk: int) -> list[Value]:
    """Call `work` on consecutive slices of `range(length)`, in threads.

    The slices do not depend on the thread count, so neither does the result.
    """
    slices = [slice(start, min(start + chunk, length)) for start in range(0, length, chunk)]
    if len(slices) < 2:
        return [work(part) for part in slices]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, slices))


def side_by_side(first: Callable[[], Value], second: Callable[[], Other]) -> tuple[Value, Other]:
    with ThreadPoolExecutor(min(2, thread_count())) as pool:
        one, other = pool.submit(first), pool.submit(second)
        return one.result(), other.result()
