from multiprocessing.context import SpawnProcess

from PlaneLocalizerLib.support.threads import limit_threads
from PlaneLocalizerLib.support.workers import in_workers


def test_a_worker_that_is_killed_as_it_starts_costs_nothing(monkeypatch):
    def killed_once(_):
        monkeypatch.undo()
        raise BrokenPipeError

    monkeypatch.setattr(SpawnProcess, "start", killed_once)
    assert list(in_workers(abs, [-1, -2], 1, limit_threads)) == [(-1, 1), (-2, 2)]
