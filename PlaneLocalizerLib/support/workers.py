"""Works through a list in other processes, so that one that dies costs only its own item."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import wait
from typing import Any, NamedTuple

from .processes import start_worker
from .signals import handling


class Died(NamedTuple):
    """The outcome of an item whose process ended before it was done."""

    exit_code: int

    def __str__(self) -> str:
        if self.exit_code >= 0:
            return f"Its process ended with the exit code {self.exit_code}."
        name = signal.Signals(-self.exit_code).name
        usual = " The system does that when memory runs out." if name == "SIGKILL" else ""
        return f"Its process was killed by the signal {name}.{usual}"


def in_workers[Item, Outcome](
    work: Callable[[Item], Outcome],
    items: Iterable[Item],
    cores: int,
    limit_threads: Callable[[int], None],
) -> Generator[tuple[Item, Outcome | Died], None, None]:
    """Each item with its outcome, as it ends. Closing the generator ends the processes.

    Each process has one copy of `work`, and first hands `limit_threads` its number of cores.
    """
    waiting = deque(items)
    count = min(cores, len(waiting))
    start = partial(start_worker, limit_threads, cores // max(count, 1))
    workers: list[_Worker] = []
    try:
        while waiting or workers:
            while waiting and len(workers) < count:
                with suppress(BrokenPipeError):  # It was killed as it started, and held no item.
                    workers.append(_Worker(start, work))
                    workers[-1].take(waiting.popleft())
            ready = wait([worker.connection for worker in workers])
            for worker in [worker for worker in workers if worker.connection in ready]:
                item, outcome = worker.item, worker.outcome()
                if waiting and not isinstance(outcome, Died):
                    worker.take(waiting.popleft())
                else:
                    worker.end()
                    workers.remove(worker)
                yield item, outcome
    finally:
        for worker in workers:
            worker.end()


class _Worker:
    def __init__(self, start: Callable[[], None], work: Callable[[Any], Any]) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        # Ctrl-C reaches every process of a terminal. The child inherits that it is ignored.
        with handling(signal.SIGINT, signal.SIG_IGN):
            self._process.start()
        theirs.close()
        self._send((start, work))

    def take(self, item: Any) -> None:
        self.item = item
        self._send(item)

    def outcome(self) -> Any:
        try:
            return self.connection.recv()
        except (EOFError, OSError):
            self._process.join()
            return Died(self._process.exitcode or 0)

    def end(self) -> None:
        self._process.kill()
        self._process.join()
        self.connection.close()

    def _send(self, message: Any) -> None:
        with suppress(OSError):  # `outcome` reports that the process is gone.
            self.connection.send(message)


def _serve(connection: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Windows it is not inherited.
    with suppress(EOFError, ConnectionError):  # The parent is gone.
        start, work = connection.recv()
        start()
        while True:
            connection.send(work(connection.recv()))
