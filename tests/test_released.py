"""What each release wrote must open, whole, in this one. The answers in these files are made up."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import qacap
from qacap.data.training_photos import PhotoSignature, TrainingPhotos
from qacap.database.sqlite_file import SqliteFile, open_for_serving
from qacap.evaluation.results import Results
from qacap.evaluation.rows import read_rows
from qacap.feedback.handover import HandOver
from qacap.models.checkpoint import Checkpoint
from qacap.study.management.roster import look_up_rater
from qacap.study.protocol import read_protocol
from qacap.study.rating.session import RaterSession
from qacap.study.reporting.study_report import build_report
from qacap.study.snapshot import read_records
from qacap.training.recipe import read_recipe

RELEASED = Path(__file__).with_name("released")
# What each release itself said of an example: the caption, its confidence, and its words'.
CAPTIONS = {
    "0.1.0": ("Cat", "A tabby cat.", 0.935, [0.999, 0.973, 0.969]),
    "0.2.0": ("Coffee", "A cup of coffee.", 0.894, [0.996, 0.953, 0.979, 0.947]),
}


@pytest.fixture(params=sorted(RELEASED.iterdir()), ids=lambda folder: folder.name)
def release(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / request.param.name)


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


def test_a_paid_study_keeps_its_state_its_codes_and_its_raters(tmp_path):
    database = SqliteFile(Path(shutil.copy(RELEASED / "0.2.0/judgements.db", tmp_path)))
    records = read_records(database, "paid")
    assert (records.study.state, records.study.settings.completion_code) == ("paused", "DONE1")
    assert build_report(records).judgements == 2
    assert look_up_rater(database, "paid", "a" * 24).done == 2
    assert look_up_rater(database, "paid", "bob").exclusion == "operator"
    assert HandOver(database).find("96S8yDDFzgnaXN21DDfP_krVVB5p2jzs").reason == "Too dark."


def test_a_checkpoint_captions_with_its_calibration(release, photos):
    photo, text, confidence, of_words = CAPTIONS[release.name]
    caption = qacap.load(release / "checkpoint").caption(photos[photo].resize((64, 48)))
    assert (caption.text, caption.is_calibrated) == (text, True)
    # The margins are for the encoders' precision on other processors.
    assert caption.confidence == pytest.approx(confidence, abs=0.02)
    assert [word.confidence for word in caption.words] == pytest.approx(of_words, abs=0.01)


def test_a_checkpoint_with_a_vision_adapter_loads_and_knows_its_training_photos():
    folder = RELEASED / "0.2.0/vision-checkpoint"
    assert qacap.load(folder).fingerprint == Checkpoint.read(folder).fingerprint
    trained_on = TrainingPhotos.read(folder)
    assert trained_on.includes(PhotoSignature.of(folder.parent / "pets/coffee.png"))
    assert read_recipe(folder.with_name("vision-recipe.toml")).encoder[0].steps == 1


def test_results_recipes_and_protocols_open(release):
    (file,) = [*release.glob("result.json"), *release.glob("results/*.json")]
    weights = Checkpoint.read(release / "checkpoint")
    assert Results.read(file).systems["checkpoint"][0].hash == weights.fingerprint
    assert read_recipe(release / "recipe.toml").family == "aoanet"
    assert read_protocol(release / "protocol.toml").compares_pairs


def test_an_evaluations_rows_keep_their_values():
    (file,) = RELEASED.glob("0.2.0/results/*.rows.jsonl")
    (row,), stored = read_rows(file), json.loads(file.read_text("utf-8"))
    for name in ("image", "noise", "system", "caption", "confidence", "verdict", "cider", "right"):
        assert getattr(row, name) == stored[name]
    assert list(row.references) == ["A tabby cat."]
