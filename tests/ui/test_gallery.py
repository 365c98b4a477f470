"""If the shipped gallery fails here, run `python -m scripts.build.examples`."""

import json
import subprocess
import sys
from collections import Counter

import pytest

from qacap.models.loading import fingerprint_of
from qacap.photos.noise import VIEWS_VERSION, Noise
from qacap.safety.policy import Policy
from qacap.ui.captioning.gallery import (
    calibration_hashes,
    read_gallery,
    stored_answers,
    stored_comparisons,
)
from qacap.ui.captioning.pairs import GALLERY_PAIR
from qacap.ui.captioning.views import ChosenPhoto, ViewRequest, Views
from scripts.build.examples import REFERENCES, gallery_jobs
from scripts.build.gallery_cases import Candidate, choose_cases


@pytest.fixture(scope="module")
def view_of(photos):
    chosen = {name: ChosenPhoto.of(photo) for name, photo in photos.items()}

    def request(name, noise, pair=GALLERY_PAIR, context=""):
        return ViewRequest(chosen[name], noise and noise.draw_for(chosen[name].hash), pair, context)

    return request


def test_the_gallery_is_what_the_shipped_weights_and_calibrations_give(photos, view_of):
    requests = [view_of(*job) for job in gallery_jobs(read_gallery(), photos)]
    assert read_gallery().views_version == VIEWS_VERSION
    assert {each.key for each in requests} == stored_comparisons().keys()
    written_by = {(side.model, each.fingerprint) for (_, side), each in stored_answers().items()}
    assert written_by == {(model, fingerprint_of(model)) for model in read_gallery().calibrations}
    # Evidence differs a little between processors, so a confidence cannot be worked out again.
    assert read_gallery().calibrations == calibration_hashes()


def test_the_shipped_cases_are_those_that_the_rule_chooses(view_of):
    gallery, references = read_gallery(), json.loads(REFERENCES.read_bytes())["references"]
    candidates = [
        Candidate.judge(name, noise, [a.caption.text for a in comparison.answers], wanted)
        for name, wanted in references.items()
        for noise in gallery.noises
        for comparison in [stored_comparisons()[view_of(name, noise).key]]
    ]
    assert gallery.cases == choose_cases(candidates)
    assert gallery.outcomes == Counter(each.outcome for each in candidates)


def test_the_rule_takes_the_median_lead_and_leaves_out_a_role_with_no_candidate():
    scores = {
        "best win": (0.0, 0.9),
        "narrow win": (0.4, 0.5),
        "middling win": (0.2, 0.6),
        "loss": (0.9, 0.1),
        "tie with DualNet ahead": (0.5, 0.9),
        "level tie": (0.7, 0.7),
    }
    cases = choose_cases([Candidate(name, Noise("shake"), *both) for name, both in scores.items()])
    assert [(c.role, c.photo) for c in cases] == [("win", "middling win"), ("tie", "level tie")]


@pytest.mark.parametrize(("name", "outcome"), [("Paracetamol", "win"), ("Flaxenyl", "both-wrong")])
def test_a_caption_with_an_invented_name_is_no_win(name, outcome):
    captions = ["A sign with a logo.", f"A white and blue box of a medicine called {name}."]
    references = ["A white and blue box of Paracetamol, a medicine."]
    assert Candidate.judge("Medicine", Noise("shake"), captions, references).outcome == outcome


def test_the_script_needs_none_of_the_pages_packages():
    absent = dict.fromkeys(["gradio", "plotly", "cachetools", "skimage", "sqlite_utils"])
    script = f"import sys; sys.modules.update({absent}); import scripts.build.examples"
    subprocess.run([sys.executable, "-c", script], check=True, cwd=REFERENCES.parents[2])


def test_the_gallery_follows_the_operators_thresholds(view_of):
    view = Views(Policy(withhold_below=1)).recall(view_of("Cat", None))
    assert [each.caption.verdict for each in view.comparison.answers] == ["withhold"] * 2
