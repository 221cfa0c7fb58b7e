"""Spreads one scan's work over the cores. Reslicing and the networks release Python's lock."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from .processes import usable_cores

MOST_THREADS = 4

_count = min(usable_cores(), MOST_THREADS)
_helpers = ThreadPoolExecutor(max(1, _count - 1))
"""They stay, since every new thread would take memory of its own."""


def limit_threads(count: int) -> None:
    global _count
    _count = min(count, MOST_THREADS)


def each[T](work: Callable[..., T], *columns: Iterable[Any]) -> list[T]:
    """Like `map`. The caller works too, and waits for no helper that is busy elsewhere."""
    waiting, outcomes = deque(enumerate(zip(*columns, strict=False))), {}

    def take_turns() -> None:
        try:
            while job := _next_of(waiting):
                outcomes[job[0]] = work(*job[1])
        finally:
            waiting.clear()  # After an error, the other threads stop too.

    helpers = [_helpers.submit(take_turns) for _ in range(min(_count, len(waiting)) - 1)]
    try:
        take_turns()
    finally:
        wait(started := [helper for helper in helpers if not helper.cancel()])
    for helper in started:
        helper.result()
    return [outcomes[number] for number in sorted(outcomes)]


def _next_of[T](waiting: deque[T]) -> T | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None
