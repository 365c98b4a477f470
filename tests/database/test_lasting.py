"""What is said to be saved, changed or erased really is, wherever the database is kept."""

import threading
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image
from starlette.applications import Starlette
from starlette.testclient import TestClient

from qacap.cli import main
from qacap.database import sqlite_file
from qacap.database.sqlite_file import SqliteFile, open_for_serving
from qacap.database.storage_folder import storing
from qacap.database.storage_folder.restoring import restore
from qacap.feedback.handover import HandOver
from qacap.study.creation.example import FOLDER, find_study_or_example
from qacap.study.rating.session import RaterSession
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.services import Services, plain_routes
from tests.support.raters import first_choices, rate_all

PHOTO = Image.new("RGB", (8, 8))
CREATE = ["create", "new", "--images", FOLDER / "photos", "--captions", FOLDER / "captions.csv"]


def study(*arguments):
    result = CliRunner().invoke(main, ["study", *map(str, arguments)], catch_exceptions=False)
    return result.exit_code, result.output


def holds(folder, text):
    return any(text.encode() in file.read_bytes() for file in folder.iterdir())


def skip_an_item(database, rater):
    session = RaterSession(database, find_study_or_example(database, "example"), rater)
    session.skip(session.join("sighted").token, f"said by {rater}")


def states(file):
    with SqliteFile(file).reading() as db:
        return dict(db.execute("select name, state from studies"))


def client_of(database):
    return TestClient(Starlette(routes=plain_routes(Services(database, Operator(None)))))


@pytest.fixture(autouse=True)
def _quick_watch(monkeypatch):
    monkeypatch.setattr(storing, "WATCH_SECONDS", 0.02)


@pytest.mark.parametrize("as_in_docker", [False, True])
def test_commands_reach_a_running_server_and_its_folder(
    start, bucket, tmp_path, monkeypatch, as_in_docker
):
    find_study_or_example(SqliteFile(seed := tmp_path / "local.db"), "example")
    db = [] if as_in_docker else ["--db", seed]
    if as_in_docker:
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("QACAP_STORAGE", str(bucket))
    with start() as database:
        for rater in ("ann", "bob"):
            skip_an_item(database, rater)
        for command in (["pause", "example"], ["erase", "example", "--rater", "ann"], CREATE):
            assert study(*command, *db)[0] == 0
        assert (holds(bucket, "said by ann"), holds(bucket, "said by bob")) == (False, True)
        HandOver(database).ask(PHOTO, "afterwards")
        assert restore(bucket, tmp_path / "after a kill.db").losses == {}
        for file in (database.path, tmp_path / "after a kill.db"):
            assert states(file) == {"example": "paused", "new": "open"}

    status, said = study("reopen", "example", *db)
    assert (status, "Nothing was changed" in said) == (1, True)
    assert "The study is paused" in study("raters", "example", *db)[1]
    assert not Path(tmp_path, "annotations").exists()
    with start() as database:
        assert (len(HandOver(database).waiting()), database.warning) == (1, "")


def test_a_command_fails_if_the_server_cannot_store_its_change(
    start, bucket, tmp_path, monkeypatch
):
    monkeypatch.setattr(storing, "_COMMAND_WAIT_SECONDS", 0.2)
    with start() as database:
        find_study_or_example(database, "example")
        (bucket / f"qacap-{database._folder._server}-snapshot-2.a.zip").mkdir()
        status, said = study("pause", "example", "--db", tmp_path / "local.db")
        assert (status, "a restart would undo it" in said) == (1, True)


def test_serving_the_file_again_makes_it_the_commands_database(start, bucket, tmp_path, caplog):
    with start():
        pass
    with open_for_serving(file := tmp_path / "local.db", None):
        assert f"add --storage {bucket}" in caplog.text
        assert study(*CREATE, "--db", file)[0] == 0
    assert states(file) == {"new": "open"}


def test_an_erasure_reaches_the_files_that_a_damaged_folder_keeps(start, bucket):
    with start() as database:
        HandOver(database).ask(PHOTO, "lost")
        private = HandOver(database).ask(PHOTO, "a private reason")
        for rater in ("ann", "bob"):
            skip_an_item(database, rater)
    for file in bucket.glob("*-change-2.*"):
        file.unlink()
    with start() as database:
        queue, kept = HandOver(database), set(bucket.glob("*-change-*"))
        queue.withdraw(queue.ask(PHOTO, "a later one"))
        queue.withdraw(private)
        assert not holds(bucket, "a private reason")
        assert len(kept - set(bucket.iterdir())) == 2
        assert (
            study("erase", "example", "--rater", "ann", "--db", bucket.with_name("local.db"))[0]
            == 0
        )
        assert (holds(bucket, "said by ann"), holds(bucket, "said by bob")) == (False, True)
    with start() as database:
        assert "Change 2 of server" in database.warning


def test_on_a_bucket_no_file_is_deleted_until_its_successor_must_have_been_uploaded(start, bucket):
    with start() as database:
        token = HandOver(database).ask(PHOTO, "private")
    earlier = set(bucket.glob("*-snapshot-*"))
    with start(lag=30) as database:
        assert earlier < set(bucket.iterdir())
        waits, plain_wait = [], database._folder._stopped.wait

        def wait(seconds):
            if threading.current_thread() is not threading.main_thread():
                return plain_wait(seconds)
            return waits.append((seconds > 30 - 10, holds(bucket, "private")))

        database._folder._stopped.wait = wait
        HandOver(database).withdraw(token)
        assert (waits, holds(bucket, "private")) == ([(True, True)], False)


@pytest.mark.parametrize(
    ("has_folder", "is_mounted", "receipt"),
    [
        (False, False, "kept only until this server restarts"),
        (True, False, "kept only until this server restarts"),
        (True, True, "Received, and being stored."),
    ],
)
def test_a_space_never_says_saved_and_runs_a_study_only_with_a_bucket(
    bucket, tmp_path, monkeypatch, has_folder, is_mounted, receipt
):
    monkeypatch.setattr(sqlite_file.os.path, "ismount", lambda at: is_mounted and at == bucket)
    folder = bucket / "qacap" if has_folder else None
    with open_for_serving(tmp_path / "local.db", folder, 30, disk_lasts=False) as database:
        client = client_of(database)
        shown = client.post("/preview", data={"example": "Cat"}, headers={"Accept": "text/html"})
        answered = client.post(f"{shown.url}/feedback", data={"helped": "no"}).text
        assert (receipt in answered, "Saved" in answered) == (True, False)
        join = {"action": "join", "rater": "ann", "consent": "on"}
        replies = client.get("/study/example"), client.post("/study/example", data=join)
        assert {each.status_code for each in replies} == {200 if is_mounted else 503}
        assert ("no storage bucket" in database.warning) != is_mounted


def test_on_a_bucket_a_rater_is_not_told_saved_or_given_a_code_until_it_is_true(start, tmp_path):
    options = ["--completion-code", "DONE1", "--items-per-rater", 1, "--protocol", "harm"]
    assert study(*CREATE, *options, "--db", tmp_path / "local.db")[0] == 0
    with start(lag=30) as database:
        rate_all(database, find_study_or_example(database, "new"), "ann", first_choices)
        client, form = client_of(database), {"action": "revisit", "rater": "ann", "key": "k"}
        early = client.post("/study/new", data=form).text
        assert ("data-press-after" in early, "DONE1" in early, "saved" in early) == (
            True,
            False,
            False,
        )
        database._folder.upload_seconds = 0.001
        assert "DONE1" in client.post("/study/new", data=form).text


def test_other_users_of_the_computer_cannot_read_a_new_database_or_folder(start, bucket, database):
    with start():
        assert [each.stat().st_mode & 0o077 for each in (bucket, database.path)] == [0, 0]
