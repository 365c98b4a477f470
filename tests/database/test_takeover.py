"""Two servers on one storage folder, as during a Space's redeploy."""

import random
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from qacap.cli import main
from qacap.database.sqlite_file import UnavailableDatabaseError
from qacap.database.storage_folder import takeover
from qacap.database.storage_folder.restoring import restore
from qacap.database.storage_folder.stored_file import list_files
from qacap.study.creation.example import find_study_or_example
from qacap.study.rating.session import RaterSession
from tests.support.buckets import LaggingBucket


class Raters:
    """Each answers one item, on whichever server they are sent to."""

    def __init__(self):
        self.told_saved, self.refused = set(), 0

    def answer(self, database):
        rater = f"rater {len(self.told_saved)} {self.refused}"
        try:
            session = RaterSession(database, find_study_or_example(database, "example"), rater)
            token = session.join("sighted").token
            session.answer(token, {"q.preference": "a"})
            self.told_saved.add(token)
        except UnavailableDatabaseError:
            self.refused += 1


def rated(database):
    with database.reading() as db:
        query = "select token from assignments join answers on assignment_id = id"
        return {token for (token,) in db.execute(query)}


@pytest.mark.usefixtures("_no_background")
@pytest.mark.parametrize(
    ("head_start", "declared_lag", "least_lag", "stopped_after"),
    [(31, 0, 30, None), (3, 30, 30, None), (31, 0, 10, 6), (3, 30, 10, 6)],
    ids=["old runs on", "old is not yet seen", "old is stopped", "old came and went unseen"],
)
def test_no_answer_is_lost_in_a_redeploy_on_a_bucket_that_lags_30_seconds(
    start, tmp_path, clock, head_start, declared_lag, least_lag, stopped_after
):
    draw, raters = random.Random(0), Raters()
    bucket = LaggingBucket(tmp_path, lambda: draw.randint(least_lag, 30))
    with ExitStack() as running:
        old = running.enter_context(start(bucket.mounts[0]))
        stops_at = head_start + (stopped_after or 1000)

        def each_second():
            if clock.now == stops_at:
                running.close()
            elif clock.now < stops_at and clock.now % 3 == 0:
                raters.answer(old)
            bucket.sync(clock.now)

        clock.each_second = each_second
        bucket.sync(0)
        clock.sleep(head_start)
        before = len(raters.told_saved)
        with start(bucket.mounts[1], declared_lag) as new:
            assert len(raters.told_saved) > before
            assert stopped_after or raters.refused
            clock.sleep(40)
            assert (rated(new), new.warning) == (raters.told_saved, "")
            raters.answer(new)
    with start(bucket.mounts[1]) as third:
        assert (rated(third), third.warning) == (raters.told_saved, "")


def test_an_idle_server_steps_aside_at_once_and_acknowledges_nothing_more(start, monkeypatch):
    monkeypatch.setattr(takeover, "time", time)
    raters = Raters()
    with start() as old:
        raters.answer(old)
        with start() as new:
            assert not new._folder._takeover.silent
            raters.answer(old)
            assert (rated(new), raters.refused) == (raters.told_saved, 1)


def test_a_server_that_was_killed_on_this_machine_is_not_waited_for(start, bucket, clock):
    killed = f"""import os, pathlib
from qacap.database.storage_folder.storing import StorageFolder
StorageFolder(pathlib.Path({str(bucket)!r}), pathlib.Path("own.db"))
os._exit(0)"""
    subprocess.run([sys.executable, "-c", killed], check=True)
    with start():
        assert clock.now == 0


def test_servers_that_never_saw_each_other_both_keep_their_answers(start, bucket, tmp_path):
    first, second = Raters(), Raters()
    for raters, folder in ((first, tmp_path / "hidden"), (second, bucket)):
        with start(folder) as database:
            raters.answer(database)
    shutil.copytree(tmp_path / "hidden", bucket, dirs_exist_ok=True)
    hidden = list_files(bucket)[0].server
    with start() as database:
        assert rated(database) == second.told_saved
        assert f"--server {hidden}" in database.warning
    assert restore(bucket, tmp_path / "local.db", hidden).losses == {}
    with start(tmp_path / "seeded") as database:
        assert rated(database) == first.told_saved


@pytest.mark.slow
def test_a_server_that_cannot_listen_leaves_the_folder_alone(start, bucket):
    raters = Raters()
    with start() as first, socket.create_server(("127.0.0.1", 0)) as listening:
        port = str(listening.getsockname()[1])
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("signal.signal", lambda *_: None)
            second = CliRunner().invoke(main, ["serve", "--port", port, "--storage", str(bucket)])
        assert (second.exit_code, "Cannot listen" in second.output) == (1, True)
        raters.answer(first)
        assert raters.refused == 0
