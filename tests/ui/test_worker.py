import threading

import pytest

from qacap.errors import QacapError
from qacap.ui.captioning.worker import MAX_WAITING, Worker


def test_places_count_down_and_an_unwanted_job_is_never_run():
    worker, gate, ran = Worker(), threading.Event(), []
    worker.submit(gate.wait)
    dropped = worker.submit(lambda: ran.append("dropped"))
    mine = worker.submit(lambda: ran.append("mine"))
    places = worker.places(mine, lambda: True)
    try:
        assert next(places) == 2
        assert list(worker.places(dropped, lambda: False)) == []
        assert next(places) == 1
    finally:
        gate.set()
    assert set(places) <= {0, 1}
    assert ran == ["mine"]


def test_one_limit_counts_those_who_wait_and_those_whose_photo_is_being_opened():
    worker, gate = Worker(), threading.Event()
    try:
        jobs = [worker.submit(gate.wait) for _ in range(MAX_WAITING - 1)]
        with worker.holding_a_place():
            with pytest.raises(QacapError, match="Many people"):
                worker.submit(gate.wait)
            with pytest.raises(QacapError, match="Many people"), worker.holding_a_place():
                pass
            operators = worker.submit(lambda: "built", may_refuse=False)
        jobs[-1].cancel()
        last = worker.submit(lambda: "described")
    finally:
        gate.set()
    assert (operators.result(), last.result()) == ("built", "described")
