import sqlite3
from contextlib import closing

import pytest
from PIL import Image

from qacap import QacapError
from qacap.database.sqlite_file import SqliteFile, UnavailableDatabaseError, open_for_serving
from qacap.feedback.handover import HandOver
from qacap.study.creation.example import find_study_or_example
from qacap.study.rating.session import RaterSession, erase_rater

PHOTO = Image.effect_noise((16, 16), 50)


@pytest.fixture
def start(tmp_path):
    return lambda: open_for_serving(tmp_path / "local.db", tmp_path / "bucket")


def dump(database):
    with closing(sqlite3.connect(database.path)) as connection:
        return list(connection.iterdump())


def waiting(database):
    return [each.reason for each in HandOver(database).waiting()]


def test_everything_comes_back_row_for_row_and_what_is_erased_leaves_the_folder(start, tmp_path):
    def in_folder(text):
        return any(text.encode() in file.read_bytes() for file in (tmp_path / "bucket").iterdir())

    with start() as database:
        study = find_study_or_example(database, "example")
        for rater in ("ann", "bob"):
            sitting = RaterSession(database, study, rater)
            task = sitting.join("sighted")
            sitting.answer(task.token, {"q.preference": "a"})
            sitting.skip(task.token, f"said by {rater}")
        HandOver(database).ask(PHOTO, "dark")
        before = dump(database)
    with start() as database:
        assert dump(database) == before
        assert in_folder("said by ann")
        erase_rater(database, "example", "ann")
        assert (in_folder("said by ann"), in_folder("said by bob")) == (False, True)
        before = dump(database)
    with start() as database:
        assert dump(database) == before


def test_a_local_database_seeds_only_an_empty_folder(start, tmp_path):
    for reason in ("first", "second"):
        HandOver(SqliteFile(tmp_path / "local.db")).ask(PHOTO, reason)
        with start() as database:
            assert waiting(database) == ["first"]


def test_a_replaced_server_acknowledges_nothing_more(start):
    with start() as old:
        HandOver(old).ask(PHOTO, "before")
        with start() as new:
            with pytest.raises(UnavailableDatabaseError, match="newer server"):
                HandOver(old).ask(PHOTO, "after")
            assert waiting(new) == waiting(old) == ["before"]


def test_a_change_that_the_folder_refuses_is_not_made(start, tmp_path):
    with start() as database:
        (blocker := tmp_path / "bucket" / "qacap-1-1.jsonl").mkdir()
        with pytest.raises(UnavailableDatabaseError, match="storage folder cannot be written"):
            HandOver(database).ask(PHOTO, "refused")
        blocker.rmdir()
        HandOver(database).ask(PHOTO, "retried")
    with start() as database:
        assert waiting(database) == ["retried"]


def test_files_that_a_kill_cut_short_are_passed_over_but_a_lost_one_is_reported(start, tmp_path):
    with start() as database:
        for reason in ("whole", "cut"):
            HandOver(database).ask(PHOTO, reason)
    last = tmp_path / "bucket" / "qacap-1-2.jsonl"
    last.write_bytes(last.read_bytes()[:-5])
    (tmp_path / "bucket" / "qacap-2.db").write_bytes(b"SQLite")
    with start() as database:
        assert waiting(database) == ["whole"]
        for reason in ("lost", "next"):
            HandOver(database).ask(PHOTO, reason)
    (tmp_path / "bucket" / "qacap-3-1.jsonl").unlink()
    with pytest.raises(QacapError, match="missing"), start():
        pass
