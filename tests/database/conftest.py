from concurrent.futures import Future, ThreadPoolExecutor

import pytest

from qacap.database.sqlite_file import open_for_serving
from qacap.database.storage_folder import storing, takeover
from tests.support.buckets import Clock


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(takeover, "time", clock := Clock())
    return clock


@pytest.fixture
def _no_background(monkeypatch):
    """Second copies are written at once, and a server looks for a request only when it saves."""

    class AtOnce(ThreadPoolExecutor):
        def submit(self, job, *arguments):
            (future := Future()).set_result(job(*arguments))
            return future

    monkeypatch.setattr(storing, "ThreadPoolExecutor", AtOnce)
    monkeypatch.setattr(storing, "WATCH_SECONDS", 3600)


@pytest.fixture
def bucket(tmp_path):
    return tmp_path / "bucket"


@pytest.fixture
def start(tmp_path, bucket):
    return lambda folder=bucket, lag=0: open_for_serving(tmp_path / "local.db", folder, lag)
