import threading

from qacap.ui.captioning.worker import Worker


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
