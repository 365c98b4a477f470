"""What the pages' models are asked, and when."""

import html
from dataclasses import replace

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from qacap.photos.noise import Noise
from qacap.ui.captioning.examples import EXAMPLE_CONTEXTS
from qacap.ui.captioning.pairs import GALLERY_PAIR, with_own_pair
from qacap.ui.captioning.views import ViewRequest, Views
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.pages.preview import page as preview
from qacap.ui.services import Services

OWN_MODELS = """from pathlib import Path

def say(text, photo):
    with Path(__file__).with_name("asked").open("a") as log:
        log.write(f"{text} {photo.width}\\n")
    return f"A {text} on a rug."

def kitten(photo):
    return say("kitten", photo)

def puppy(photo):
    return say("puppy", photo)
"""


@pytest.fixture
def views(tmp_path):
    (tmp_path / "own.py").write_text(OWN_MODELS)
    models = [f"{name}=py:{tmp_path / 'own.py'}:{name}" for name in ("kitten", "puppy")]
    return Views(pairs=with_own_pair(models))


@pytest.fixture
def asked(tmp_path):
    return lambda: (tmp_path / "asked").read_text().splitlines()


def test_the_same_pixels_get_the_gallerys_answer_by_whatever_noise(views):
    photo = views.photo("Rocket")
    stored = Noise("quarter-turn", 0.5).draw_for(photo.hash)
    shown = views.recall(ViewRequest(photo, stored, GALLERY_PAIR)).comparison
    same = replace(stored, severity=1, down=1 - stored.down)
    assert views.make(ViewRequest(photo, same, GALLERY_PAIR)).comparison == shown
    assert not views.comparers[GALLERY_PAIR].is_loaded


def test_the_answer_without_context_is_the_same_whatever_the_context(views):
    contexts = (EXAMPLE_CONTEXTS["Coins"], "Some old coins lie in rows.", "")
    requests = [ViewRequest(views.photo("Coins"), None, "context-gru", each) for each in contexts]
    answers = [views.make(each).comparison.answers for each in requests]
    assert len({first.caption for first, _ in answers} | {answers[-1][1].caption}) == 1


def test_the_first_caption_is_shown_before_it_is_checked_or_the_second_is_begun(views, asked):
    steps = []

    def note(view):
        steps.append((len(asked()), [a and bool(a.caption.verdict) for a in view.answers.values()]))

    views.make(ViewRequest(views.photo("Cat"), None, "own"), note)
    assert steps == [(1, [False, None]), (1, [True, None]), (2, [True, False]), (2, [True, True])]


def test_the_preview_runs_the_other_model_only_when_asked_and_on_the_same_pixels(
    views, asked, photos, database, tmp_path
):
    photos["Cat"].resize((1400, 900)).save(file := tmp_path / "cat.jpg")
    services = Services(database, Operator("a secret for the tests"), views=views)
    visitor = TestClient(Starlette(routes=preview.routes(services)))
    told = visitor.post(
        "/preview", files={"photo": file.read_bytes()}, headers={"accept": "text/html"}
    )
    assert ("puppy on a rug" in told.text, asked()) == (True, ["puppy 1400"])
    for _ in range(2):
        assert "kitten on a rug" in html.unescape(visitor.post(f"{told.url}/other").text)
    assert asked() == ["puppy 1400", "kitten 1400"]
