"""Runs independent jobs side by side. On small networks, processes beat threads."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

import torch
from threadpoolctl import threadpool_limits

T = TypeVar("T")


@dataclass(frozen=True)
class Workers:
    cores: int = field(default_factory=lambda: os.cpu_count() or 1)

    def run(self, jobs: Sequence[Callable[[], T]]) -> Iterator[T]:
        """The jobs' results, in order."""
        count = min(self.cores, len(jobs))
        if count <= 1:
            _limit_threads(self.cores)
            yield from (job() for job in jobs)
            return
        context = multiprocessing.get_context("spawn")
        pool = ProcessPoolExecutor(count, context, _limit_threads, (self.cores // count,))
        try:
            yield from (future.result() for future in [pool.submit(job) for job in jobs])
        finally:
            pool.shutdown(cancel_futures=True)


def _limit_threads(count: int) -> None:
    threadpool_limits(1, user_api="blas")
    torch.set_num_threads(count)
