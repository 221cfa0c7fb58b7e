import threading

import pytest

from PlaneLocalizerLib.support import threads
from PlaneLocalizerLib.support.threads import each


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setattr(threads, "_count", 2)


def test_work_within_work_keeps_its_order_and_waits_for_no_busy_helper():
    both = threading.Barrier(2, timeout=60)

    def row(number):
        both.wait()
        return each(lambda first, second: first * second, range(3), [number] * 9)

    assert each(row, [1, 2]) == [[0, 1, 2], [0, 2, 4]]


def test_an_error_in_the_helper_reaches_the_caller():
    both, caller = threading.Barrier(2, timeout=60), threading.current_thread()

    def work(_):
        both.wait()
        if threading.current_thread() is not caller:
            raise KeyError

    with pytest.raises(KeyError):
        each(work, range(2))
