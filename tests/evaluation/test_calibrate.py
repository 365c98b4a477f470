import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.special import expit

import qacap
from qacap.cli import main
from qacap.evaluation.calibrate import Refit, refit
from qacap.evaluation.calibration_examples import Example
from qacap.evaluation.fitting import fit_captions
from qacap.evaluation.results import read_results
from qacap.metrics.risk import auroc
from qacap.models.checkpoint import find_checkpoint
from qacap.models.loading import fingerprint_of
from qacap.safety.calibration import find_calibration


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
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


def simulated(count, seed, shift=0.0, present=None):
    """Examples whose log odds of being right are their one signal, plus `shift`."""
    rng = np.random.default_rng(seed)
    return [
        Example(
            {"x": x},
            bool(rng.random() < expit(x + shift)),
            [],
            id=f"{seed}-{at}",
            present_chance=present.caption.chance({"x": x}) if present else 0,
        )
        for at, x in enumerate(rng.normal(0, 1.5, count))
    ]


def refitted(examples, present=None):
    record = {"weights_hash": "", "data": [], "judged_by": "people"}
    return refit(examples, present, record | {"examples": [each.id for each in examples]})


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


def test_a_signal_that_hardly_varied_cannot_make_a_new_caption_certain():
    examples = [
        replace(each, signals=each.signals | {"ruined": 1e-4 * (each.right + at % 3)})
        for at, each in enumerate(simulated(60, 0))
    ]
    scale, _ = fit_captions(examples)
    assert scale.weights["ruined"] > 800
    assert scale.chance({"x": -3, "ruined": 0.4}) < 0.8


def test_an_update_moves_as_far_as_its_evidence_and_only_once():
    first = refitted(simulated(300, 0)).calibration
    few, many = (refitted(simulated(n, 1, -1.5, first), first) for n in (9, 250))
    start, little, much = (
        c.caption.chance({"x": 0}) for c in (first, few.calibration, many.calibration)
    )
    assert (few.is_update, many.is_update, many.is_worse) == (True, True, False)
    assert (abs(start - little) < 0.02, 0.08 < start - much < start - expit(-1.5)) == (True, True)
    assert len(many.calibration.held_out) == 550
    assert refitted(simulated(250, 1, -1.5, many.calibration), many.calibration) is None

    # Verdicts that agree with it already can only add noise, which the held-out figure shows.
    assert any(refitted(simulated(9, seed, 0, first), first).is_worse for seed in range(3, 8))

    ample = refitted(simulated(900, 2, -1.5, first), first)
    assert not ample.is_update
    assert ample.calibration.caption.chance({"x": 0}) == pytest.approx(expit(-1.5), abs=0.04)


def test_a_first_calibration_needs_enough_captions():
    with pytest.raises(qacap.QacapError, match=r"of 9 captions are right\. A first calibration"):
        refitted(simulated(9, 0))


def test_references_update_a_copy_of_a_shipped_model_and_the_old_file_is_kept(run, written):
    shipped = find_calibration("aoanet")
    header = ["image", "caption", "split"]
    write_table(Path("mine"), "captions.csv", written, header, lambda _, i, c: (i, c.text, "dev"))
    result = run("calibrate aoanet --data mine")
    assert result.exit_code == 0, result.output
    assert "of 8 captions are right.\nBefore: Brier score" in result.stderr
    assert find_calibration("aoanet") == shipped
    copy = Path(result.stdout.strip())
    old = (find_checkpoint("aoanet") / "calibration.json").read_bytes()
    assert (copy / "calibration.1.json").read_bytes() == old
    assert len(find_calibration(copy).held_out) == len(shipped.held_out) + 8
    photo, before = written["Astronaut"]
    after = qacap.load(copy).caption(photo)
    assert (after.text, after.raw_confidence) == (before.text, before.raw_confidence)
    assert after.confidence != before.confidence

    assert "rests on these captions already" in run("calibrate aoanet --data mine").stderr
    assert not (copy / "calibration.2.json").exists()


@pytest.mark.parametrize("is_recent", [True, False])
def test_verdicts_count_on_the_captions_that_were_rated_and_their_photos_are_known_again(
    run, written, is_recent
):
    def row(at, image, caption):
        # The model would write something else of the first two today.
        text = "A thing on another thing." if at < 2 else caption.text.upper()
        system, weights = ("theirs", "other") if at == 7 else ("ours", fingerprint_of("own"))
        return image, system, text, 1, *[weights, caption.raw_confidence] * is_recent

    shutil.copytree(find_checkpoint("aoanet"), "own")
    header = ["Image", "Model", "Caption", "Right", *["fingerprint", "raw_confidence"] * is_recent]
    write_table(Path("export"), "verdicts.csv", written, header, row)
    assert "7 of 7 captions are right" in run("calibrate own --data export").stderr
    new, old = find_calibration("own"), find_calibration("aoanet")
    assert (new.judged_by, new.word) == ("people", old.word)
    assert new.caption != old.caption

    Path("renamed").mkdir()
    for at in (0, 1, 7):
        Image.open(f"export/{at}.png").save(f"renamed/photo {at}.jpg", quality=95)
    lines = ["image,caption", *(f"photo {at}.jpg,A photo." for at in (0, 1, 7))]
    Path("renamed/captions.csv").write_text("\n".join(lines))
    rows = qacap.evaluate("own", "renamed", split="all", without="match", output="out")
    assert [row["image"] for row in rows if not row["fitted_on"]] == ["photo 7.jpg"]
    assert any("was fitted on 2 of these photos" in each for each in rows.warnings)
    measured = read_results(Path("out"))[0].slices[0].reliability["own"].captions
    assert sum(each.count for each in measured.bins) == 1


def test_a_calibration_that_does_worse_on_held_out_captions_is_not_written(run, monkeypatch):
    own = shutil.copytree(find_checkpoint("aoanet"), "own")
    thinner = find_calibration(own).model_copy(update={"data": ["new"]})
    worse = Refit(thinner, [(0.9, True), (0.2, False)], [(0.6, True), (0.5, False)], True)
    monkeypatch.setattr("qacap.evaluation.calibrate.calibrate", lambda *_: (worse, 0))
    result = run("calibrate own --data .")
    assert (result.exit_code, "does better" in result.stderr) == (1, True)
    assert find_calibration(own) == find_calibration("aoanet")


def test_a_calibration_of_other_weights_or_a_later_format_is_refused(tmp_path):
    folder = shutil.copytree(find_checkpoint("aoanet"), tmp_path / "own")
    file = Path(shutil.copy(find_checkpoint("aoanet-dualnet") / "calibration.json", folder))
    with pytest.raises(qacap.QacapError, match="made for other weights"):
        qacap.load(folder)
    file.write_text(json.dumps({"format_version": 4}))
    with pytest.raises(qacap.QacapError, match=r"format 4.*Upgrade"):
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
