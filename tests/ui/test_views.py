"""What the pages' models are asked, and when."""

import html
import tempfile
from dataclasses import replace

import pytest
from selectolax.lexbor import LexborHTMLParser
from starlette.applications import Starlette
from starlette.testclient import TestClient

from qacap import QacapError
from qacap.feedback.handover import HandOver
from qacap.photos.noise import Noise
from qacap.photos.opening import as_jpeg
from qacap.ui.captioning.choices import Choices
from qacap.ui.captioning.examples import EXAMPLE_CONTEXTS
from qacap.ui.captioning.pairs import GALLERY_PAIR, with_own_pair
from qacap.ui.captioning.views import ViewRequest, Views
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.pages.preview import page as preview
from qacap.ui.services import Services
from qacap.ui.shell import uploads

OWN_MODELS = """from pathlib import Path
from qacap import Caption, Captioner

def say(text, photo):
    with Path(__file__).with_name("asked").open("a") as log:
        log.write(f"{text} {photo.width}\\n")
    return f"A {text} on a rug."

def kitten(photo):
    return say("kitten", photo)

class puppy(Captioner):
    def describe(self, photo):
        return Caption(say("puppy", photo))

    def answer(self, photo, question):
        say(question, photo)
        return Caption("brown" if "colour" in question else "unanswerable")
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
    assert ("a puppy" in told.text, asked()) == (True, ["puppy 1400"])
    for _ in range(2):
        assert "a kitten" in html.unescape(visitor.post(f"{told.url}/other").text)
    assert asked() == ["puppy 1400", "kitten 1400"]


def test_without_scripts_a_preview_takes_questions_and_loses_none(views, asked, photos, database):
    services = Services(database, Operator(None), queue := HandOver(database), views)
    app = Starlette(routes=preview.routes(services))
    visitor, photo = TestClient(app, headers={"accept": "text/html"}), as_jpeg(photos["Cat"])

    def send(address, files=None, **form):
        reply = visitor.post(str(address), data=form, files=files)
        return reply.url, LexborHTMLParser(reply.text).css_first

    colour, whose = "What <b>colour</b> is it?", "Is it Rose Baker's?"
    _, find = send("/preview", {"photo": b"hi"}, question=colour, own="", example="Cat")
    assert "not an image" in find("#problem").text()
    assert find("#question").attributes["value"] == colour
    first, find = send("/preview", {"photo": photo}, question=colour, own="", example="Rocket")
    assert ("brown" in find("[autofocus]").text().lower(), find(".asked q").text()) == (
        True,
        colour,
    )
    assert "a puppy" in find(".turns").text()

    for typed, problem in ((" ", "is empty"), ("x" * 501, "501 characters")):
        _, find = send(f"{first}/question", question=typed)
        assert problem in find("#problem").text()
        assert find("#follow-up[autofocus]").attributes["value"] == typed
    (second, find), (again, _) = (send(f"{first}/question", question=whose) for _ in range(2))
    assert first != second == again
    assert find("#told").text().startswith("I can't tell")
    assert colour in find(".turns").text()
    assert asked() == ["puppy 451", f"{colour} 451", f"{whose} 451"]

    for address in (first, second, second):
        send(f"{address}/feedback", helped="no")
    with database.reading() as db:
        assert [row["question"] for row in db["previews"].rows] == [colour, "Is it […]"]
    send(f"{second}/ask", consent="on")
    assert [each.question for each in queue.waiting()] == [whose]
    _, find = send(f"{first}/question", question="Is it asleep?")
    assert "went to a person" in find("#news").text()
    assert find("#question").attributes["value"] == "Is it asleep?"
    send(f"{first}/erase")
    assert (queue.waiting(), visitor.get(second).status_code) == ([], 404)


def test_a_previews_photo_never_reaches_the_disk(views, photos, database, monkeypatch):
    services = Services(database, Operator(None), views=views)
    visitor = TestClient(Starlette(routes=preview.routes(services)))
    photo = {"photo": as_jpeg(photos["Cat"]) + bytes(2_000_000)}
    monkeypatch.setattr(tempfile, "tempdir", "/no/such/folder")
    monkeypatch.setattr(uploads, "MAX_BYTES_IN_MEMORY", 3_000_000)
    assert "Many people" in visitor.post("/preview", files={"photo": bytes(4_000_000)}).text
    assert "file is empty" in visitor.post("/preview", files={"photo": b""}).text
    told = visitor.post("/preview", files=photo, headers={"accept": "text/html"})
    assert (
        "brown" in visitor.post(f"{told.url}/question", data={"question": "colour?"}).text.lower()
    )


def test_a_model_that_cannot_take_questions_is_offered_none(database):
    views = Views(pairs=with_own_pair(["aoanet", "aoanet-dualnet"]))
    routes = preview.routes(Services(database, Operator(None), views=views))
    page = TestClient(Starlette(routes=routes)).get("/preview").text
    assert ("cannot take questions" in page, 'name="question"' in page) == (True, False)
    with pytest.raises(QacapError, match="cannot take questions"):
        Choices.read({"example": "Cat", "pair": "own", "question": "What is it?"}, views)


def test_another_question_needs_no_pixels_and_gets_the_models_own_answer(
    checked_pair, photos, monkeypatch
):
    views, question = Views(), "What animal is this?"
    request = ViewRequest(views.photo("Cat"), None, GALLERY_PAIR, question="Is it asleep?")
    views.make(request)
    monkeypatch.delattr(ViewRequest, "open")
    shown = views.make(replace(request, question=question), lambda _: None).comparison.answers[1]
    assert shown.caption == checked_pair[1].ask(photos["Cat"], question)
