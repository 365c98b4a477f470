import csv
import json
import logging
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import qacap
from qacap.cli import main
from qacap.evaluation.examples import Example
from qacap.evaluation.fitting import fit_captions
from qacap.metrics.risk import auroc
from qacap.models.checkpoint import find_checkpoint
from qacap.safety.calibration import find_calibration


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("qacap"), "handlers", [])
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.fixture(scope="module")
def written(photos):
    captioner = qacap.load("aoanet")
    small = {name: photo.resize((96, 96)) for name, photo in photos.items()}
    return {name: (photo, captioner.caption(photo)) for name, photo in small.items()}


def write_table(folder, name, written, header, row):
    folder.mkdir()
    with (folder / name).open("w", newline="") as file:
        rows = [row(at, f"{at}.png", caption) for at, (_, caption) in enumerate(written.values())]
        csv.writer(file).writerows([header, *rows])
    for at, (photo, _) in enumerate(written.values()):
        photo.save(folder / f"{at}.png")


def test_a_fit_recovers_the_true_chance_and_does_not_flatter_itself():
    rng = np.random.default_rng(0)
    signals = rng.normal(5, 2, 1500)
    rights = rng.random(1500) < 1 / (1 + np.exp(5 - signals))
    scale, _ = fit_captions(
        [Example({"x": x}, r, []) for x, r in zip(signals, rights, strict=True)]
    )
    assert [scale.chance({"x": x}) for x in (3, 5, 7)] == pytest.approx([0.12, 0.5, 0.88], abs=0.04)

    noise = [dict(zip("abcdefghijklmnopqrst", rng.random(20), strict=True)) for _ in range(30)]
    _, held_out = fit_captions([Example(each, at % 2 == 0, []) for at, each in enumerate(noise)])
    assert auroc(held_out).low < 0.5


def test_references_calibrate_a_copy_of_a_shipped_model(run, written, monkeypatch):
    def row(at, image, caption):
        return image, caption.text if at % 2 == 0 else "Tax returns for last year.", "dev"

    shipped = find_calibration("aoanet")
    write_table(Path("mine"), "captions.csv", written, ["image", "caption", "split"], row)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "zxingcpp", None)  # calibrating must not read the photos
        result = run("calibrate aoanet --data mine")
    assert result.exit_code == 0
    assert "of 8 captions are right" in result.stderr
    assert "rough" in result.stderr
    assert find_calibration("aoanet") == shipped
    photo, before = written["Astronaut"]
    after = qacap.load(result.stdout.strip()).caption(photo)
    assert (after.text, after.raw_confidence) == (before.text, before.raw_confidence)
    assert after.confidence != before.confidence
    assert after.words[0].confidence != before.words[0].confidence


def test_peoples_verdicts_calibrate_a_checkpoint_in_place(run, written):
    def row(at, image, caption):
        return image, "Another model's words." if at == 7 else caption.text.upper(), at % 2

    shutil.copytree(find_checkpoint("aoanet"), "own")
    write_table(Path("export"), "verdicts.csv", written, ["Image", "Caption", "Right"], row)
    result = run("calibrate own --data export")
    assert "3 of 7 captions are right" in result.stderr
    new, old = find_calibration("own"), find_calibration("aoanet")
    assert (new.judged_by, new.word) == ("people", old.word)
    assert new.caption != old.caption


def test_too_few_wrong_captions_leave_the_calibration_as_it_was(run, written):
    shutil.copytree(find_checkpoint("aoanet"), "own")
    header = ["image", "caption", "right"]
    write_table(Path("export"), "verdicts.csv", written, header, lambda _, i, c: (i, c.text, "yes"))
    result = run("calibrate own --data export")
    assert result.exit_code == 1
    assert "8 of 8 captions are right" in result.stderr
    assert find_calibration("own") == find_calibration("aoanet")


def test_a_calibration_of_other_weights_or_a_later_format_is_refused(tmp_path):
    folder = shutil.copytree(find_checkpoint("aoanet"), tmp_path / "own")
    file = Path(shutil.copy(find_checkpoint("aoanet-dualnet") / "calibration.json", folder))
    with pytest.raises(qacap.QacapError, match="made for other weights"):
        qacap.load(folder)
    file.write_text(json.dumps({"format_version": 3}))
    with pytest.raises(qacap.QacapError, match=r"format 3.*Upgrade"):
        qacap.load(folder)


@pytest.mark.parametrize(
    ("later", "named"),
    [
        ({"flaw_detector": "feed"}, "the flaw detector feed"),
        ({"signal_versions": {"length": 99}}, "version 99 of the signal length"),
    ],
)
def test_a_calibration_fitted_on_what_this_qacap_lacks_is_refused(tmp_path, later, named):
    folder = shutil.copytree(find_checkpoint("aoanet"), tmp_path / "own")
    known = find_calibration(folder)
    changed = known.model_copy(update={"caption": known.caption.model_copy(update=later)})
    changed.write(folder / "calibration.json")
    with pytest.raises(qacap.QacapError, match=f"{named}.*Upgrade"):
        qacap.load(folder)
