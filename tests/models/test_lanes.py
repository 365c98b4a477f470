import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch

from qacap.engine import Engine, Request
from qacap.evidence import gathering
from qacap.models.encoders.siglip import PatchEncoder
from qacap.models.runtime.lanes import all_threads, side_by_side


@pytest.fixture
def threads(request, monkeypatch):
    monkeypatch.setenv("QACAP_DEVICE", "cpu")
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield request.param
    torch.set_num_threads(before)


@pytest.mark.parametrize("threads", [2, 4], indirect=True)
def test_two_jobs_run_at_once_with_half_the_threads_and_others_keep_theirs(threads):
    both_running = threading.Barrier(2, timeout=60)

    def job():
        both_running.wait()
        return torch.get_num_threads(), all_threads()

    assert side_by_side([job, job]) == [(threads // 2, threads)] * 2
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == threads


@pytest.mark.parametrize("threads", [1], indirect=True)
def test_a_process_that_is_given_one_thread_uses_one(threads):
    assert side_by_side([threading.get_ident] * 2) == [threading.get_ident()] * 2


@pytest.mark.parametrize("threads", [4], indirect=True)
def test_jobs_within_jobs_finish_in_order(threads):
    jobs = [partial(side_by_side, [partial(pow, n, 2), partial(pow, n, 3)]) for n in (2, 3, 4)]
    assert side_by_side(jobs) == [[4, 8], [9, 27], [16, 64]]


@pytest.mark.parametrize("threads", [2], indirect=True)
def test_a_jobs_error_reaches_the_caller_and_the_lanes_go_on(threads):
    with pytest.raises(ZeroDivisionError):
        side_by_side([int, lambda: 1 / 0])
    assert side_by_side([int, str]) == [0, ""]


@pytest.mark.parametrize("threads", [2], indirect=True)
def test_two_lanes_give_the_default_pair_the_rows_that_one_does(
    threads, checked_pair, photos, monkeypatch
):
    """Users get two lanes, and every other test has one."""
    requests, lanes = [Request(photos[name]) for name in ("Medicine", "Coffee")], set()

    def afresh(remembering):
        def work(*arguments, **options):
            lanes.add(threading.current_thread().name)
            return remembering.__wrapped__(*arguments, **options)

        return work

    with monkeypatch.context() as patch:
        patch.setattr(PatchEncoder, "__call__", afresh(PatchEncoder.__call__))
        patch.setattr(gathering, "scan_photo", afresh(gathering.scan_photo))
        in_two = Engine(checked_pair).rows(requests)
    assert {"qacap-lane_0", "qacap-lane_1"} <= lanes
    torch.set_num_threads(1)
    for two, one in zip(in_two, Engine(checked_pair).rows(requests), strict=True):
        assert (two.caption.message, two.caption.reading) == (
            one.caption.message,
            one.caption.reading,
        )
        assert two.caption.confidence == pytest.approx(one.caption.confidence, abs=0.005)
