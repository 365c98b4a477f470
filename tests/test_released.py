"""What each release wrote must open, whole, in this one. The answers in these files are made up."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import qacap
from qacap.database.sqlite_file import open_for_serving
from qacap.evaluation.results import Results
from qacap.study.protocol import read_protocol
from qacap.study.rating.session import RaterSession
from qacap.study.report.building import build_report
from qacap.study.snapshot import read_records
from qacap.training.recipe import read_recipe


@pytest.fixture(params=sorted(Path(__file__).with_name("released").iterdir()), ids=lambda p: p.name)
def release(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "release")


def rows(file):
    with closing(sqlite3.connect(file)) as db:
        db.row_factory = sqlite3.Row
        tables = db.execute("select name from sqlite_schema where type = 'table'").fetchall()
        return {name: list(map(dict, db.execute(f"select * from {name}"))) for (name,) in tables}


@pytest.mark.parametrize("from_folder", [False, True])
def test_a_database_keeps_every_value_and_its_study_goes_on(release, from_folder):
    file = release / "judgements.db"
    before = rows(file)
    with open_for_serving(file, release / "storage" if from_folder else None) as database:
        after = rows(database.path)
        del before["_sqlite_migrations"]
        for table, old in before.items():
            assert all(a.items() <= b.items() for a, b in zip(old, after[table], strict=True))
        assert all(before[name] for name in ("judgements", "photos", "previews", "hand_overs"))
        study = read_records(database, "pilot").study
        session = RaterSession(database, study, "ann")
        session.answer(session.resume().token, {"q.preference": "a"})
        assert build_report(read_records(database, "pilot")).judgements == 2


def test_a_checkpoint_captions_with_its_calibration(release, photos):
    model = qacap.load(release / "checkpoint")
    caption = model.caption(photos["Cat"].resize((64, 48)))
    assert (caption.text, caption.is_calibrated) == ("A tabby cat.", True)
    # What 0.1.0 itself gave. The margins are for the encoders' precision on other processors.
    assert caption.confidence == pytest.approx(0.935, abs=0.02)
    assert [w.confidence for w in caption.words] == pytest.approx([0.999, 0.973, 0.969], abs=0.01)
    assert Results.read(release / "result.json").systems["checkpoint"][0].hash == model.fingerprint
    assert read_recipe(release / "recipe.toml").family == "aoanet"
    assert read_protocol(release / "protocol.toml").compares_pairs
