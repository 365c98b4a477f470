import json
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from zipfile import ZipFile

import pytest
from click.testing import CliRunner
from PIL import Image

from qacap import QacapError
from qacap.cli import main
from qacap.database import schema
from qacap.database.sqlite_file import SqliteFile, UnavailableDatabaseError
from qacap.database.storage_folder.stored_file import list_files
from qacap.feedback.handover import HandOver
from qacap.study.creation.example import find_study_or_example
from qacap.study.management.roster import erase_rater
from qacap.study.rating.session import RaterSession

PHOTO = Image.effect_noise((16, 16), 50)
RELEASED = Path(__file__).parents[1] / "released" / "0.1.0" / "storage"


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return sorted(connection.iterdump())


def count(path, table):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(f"select count(*) from {table}").fetchone()[0]


def waiting(database):
    return [each.reason for each in HandOver(database).waiting()]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def cut(*paths):
    assert paths
    for path in paths:
        path.write_bytes(path.read_bytes()[:-9])


def restore(folder, *options):
    db = folder.with_name("restored.db")
    result = CliRunner().invoke(main, ["space", "restore", str(folder), "--db", str(db), *options])
    return result.exit_code, result.output, db


@pytest.fixture
def three_saved(start):
    with start() as database:
        for reason in ("first", "second", "third"):
            HandOver(database).ask(PHOTO, reason)


def test_everything_comes_back_row_for_row_and_what_is_erased_leaves_the_folder(start, bucket):
    def in_folder(text):
        return any(text.encode() in content for content in contents(bucket).values())

    with start() as database:
        study = find_study_or_example(database, "example")
        for rater in ("ann", "bob"):
            session = RaterSession(database, study, rater)
            task = session.join("sighted")
            session.answer(task.token, {"q.preference": "a"})
            session.skip(task.token, f"said by {rater}")
        HandOver(database).ask(PHOTO, "dark")
        before = dump(database.path)
    with start() as database:
        assert dump(database.path) == before
        assert in_folder("said by ann")
        erase_rater(database, "example", "ann")
        assert (in_folder("said by ann"), in_folder("said by bob")) == (False, True)
        before = dump(database.path)
    with start() as database:
        assert dump(database.path) == before
        assert len({file.server for file in list_files(bucket)}) == 1


def test_a_later_schema_needs_no_word_in_the_folders_code(
    start, tmp_path, monkeypatch, three_saved
):
    (later := tmp_path / "999_later.sql").write_text(
        """alter table hand_overs rename column reason to why;
        create table "odd name" (a text unique, b, c real);
        create table tally (x, y, n, primary key (y, x)) without rowid;
        insert into tally values (1, x'00ff', 0);
        create trigger counts after insert on "odd name" begin update tally set n = n + 1; end;"""
    )
    monkeypatch.setattr(schema, "_FILES", [*schema._FILES, later])
    monkeypatch.setattr(schema, "VERSION", schema.VERSION + 1)
    with start() as database:
        with database.writing() as db:
            db.execute("insert into [odd name] values ('a', '007', 0.1), ('b', random(), 9e999)")
        with database.writing() as db:
            db.execute("insert or replace into [odd name] values ('a', randomblob(9), null)")
            db.execute("update [odd name] set a = 'c' where a = 'a'")
            db.execute("update tally set x = 2")
            with suppress(KeyError), db.atomic():
                db.execute("delete from hand_overs")
                raise KeyError
        before = dump(database.path)
    with start() as database:
        assert dump(database.path) == before
        assert count(database.path, "hand_overs where why = 'second'") == 1


def test_a_local_database_seeds_only_an_empty_folder(start, tmp_path):
    for reason in ("first", "second"):
        HandOver(SqliteFile(tmp_path / "local.db")).ask(PHOTO, reason)
        with start() as database:
            assert waiting(database) == ["first"]


def test_a_change_or_erasure_that_the_folder_refuses_can_be_retried(start, bucket):
    with start() as database:
        queue, server = HandOver(database), list_files(bucket)[0].server
        (blocker := bucket / f"qacap-{server}-change-2.a.zip").mkdir()
        with pytest.raises(UnavailableDatabaseError, match="storage folder cannot be written"):
            queue.ask(PHOTO, "refused")
        blocker.rmdir()
        queue.ask(PHOTO, "retried")
        token = queue.ask(PHOTO, "private")
        (blocker := bucket / f"qacap-{server}-snapshot-4.b.zip").mkdir()
        with pytest.raises(UnavailableDatabaseError):
            queue.withdraw(token)
        blocker.rmdir()
        queue.withdraw(token)
        assert not any(b"private" in content for content in contents(bucket).values())
    with start() as database:
        assert waiting(database) == ["retried"]


def test_any_one_file_can_be_lost_or_cut(start, bucket, tmp_path, three_saved):
    for name in contents(bucket):
        for harm in (Path.unlink, cut):
            harmed = shutil.copytree(bucket, tmp_path / f"{harm.__name__}-{name}")
            harm(harmed / name)
            with start(harmed) as database:
                assert (waiting(database), database.warning) == (["first", "second", "third"], "")


def test_a_loss_is_named_and_its_servers_files_are_kept(start, bucket, three_saved):
    cut(*bucket.glob("*-change-3.*"))
    before = contents(bucket)
    status, said, db = restore(bucket)
    assert (status, db.exists()) == (1, False)
    assert "Change 3 of server" in said
    assert "saved after 20" in said
    assert count(db.with_name("restored-incomplete.db"), "hand_overs") == 2
    for _ in range(2):
        with start() as database:
            assert waiting(database) == ["first", "third"]
            assert "Change 3 of server" in database.warning
    assert before.items() <= contents(bucket).items()
    for name in before:
        (bucket / name).unlink()
    with start() as database:
        assert (waiting(database), database.warning) == (["first", "third"], "")


def test_a_lost_raters_answers_do_not_pass_to_the_next_rater(start, bucket):
    with start() as database:
        study = find_study_or_example(database, "example")
        ann = RaterSession(database, study, "ann", "her key")
        ann.answer(ann.join("sighted").token, {"q.preference": "a"})
    cut(*bucket.glob("*-change-3.*"))
    with start() as database:
        assert "rows of answers belonged to rows that were lost" in database.warning
        assert count(database.path, "coverage where taken") == 0
        assert RaterSession(database, study, "bob").join("sighted").number == 1


def test_with_no_whole_snapshot_nothing_starts_and_nothing_is_deleted(start, bucket, three_saved):
    cut(*bucket.glob("*-snapshot-*"))
    before = contents(bucket)
    with pytest.raises(QacapError, match="every snapshot"), start():
        pass
    assert before.items() <= contents(bucket).items()
    status, _, db = restore(bucket)
    assert (status, list(db.parent.glob("*restored*"))) == (1, [])


def test_a_file_that_a_kill_cut_short_is_no_loss(start, bucket, three_saved):
    for file in [*bucket.glob("*-stop-*"), *bucket.glob("*-change-4.b.zip")]:
        file.unlink()
    cut(last := next(bucket.glob("*-change-4.a.zip")))
    status, said, _ = restore(bucket)
    assert (status, f"{last.name} is cut short" in said) == (0, True)
    for _ in range(2):
        with start() as database:
            assert (waiting(database), database.warning) == (["first", "second"], "")
    assert last.exists()


def test_a_newer_format_is_refused(start, bucket, three_saved):
    for path in bucket.glob("*-change-4.*"):
        with ZipFile(path, "w") as archive:
            archive.writestr("about.json", json.dumps({"format_version": 3}))
    with pytest.raises(QacapError, match="Upgrade qacap"), start():
        pass


@pytest.mark.parametrize("missing", [None, "qacap-1-0.jsonl"])
def test_a_released_folder_is_migrated_whole(start, bucket, missing):
    shutil.copytree(RELEASED, bucket, ignore=lambda *_: [missing])
    status, _, db = restore(bucket)
    assert status == 0
    SqliteFile(db)
    for _ in range(2):
        with start() as database:
            assert database.warning == ""
            for table in ("answers", "assignments", "judgements", "previews", "hand_overs"):
                assert count(database.path, table) == count(db, table) > 0
    assert {file.suffix for file in bucket.iterdir()} == {".zip"}


def test_a_cut_released_folder_gives_all_that_relies_on_no_lost_id(start, bucket):
    shutil.copytree(RELEASED, bucket)
    cut(bucket / "qacap-1-1.jsonl")
    before = contents(bucket)
    status, said, db = restore(bucket)
    assert (status, db.exists(), "Changes 1 to 2 of server 1" in said) == (1, False, True)
    rest = db.with_name("restored-incomplete.db")
    assert [count(rest, table) for table in ("answers", "judgements", "previews")] == [0, 1, 1]
    with start() as database:
        assert "qacap-1-1.jsonl" in database.warning
    assert before.items() <= contents(bucket).items()
