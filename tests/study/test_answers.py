"""Studies of answers to the questions that photos' owners asked."""

import json
from pathlib import Path

import pytest
from PIL import Image
from starlette.applications import Starlette
from starlette.testclient import TestClient

from qacap import QacapError, study
from qacap.database import DEFAULT_FILE
from qacap.database.sqlite_file import SqliteFile
from qacap.study.snapshot import read_records
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.services import Services, plain_routes
from tests.support.chat_server import completion, serve_chat
from tests.support.raters import first_choices, rate_all

SECRET = "a secret for the tests"
PEOPLE = {
    "a.jpg": ("What flavour is this?", ["lime", "Lemon", "lemon", "the lemon", "lime"]),
    "b.jpg": ("What is the date?", ["unanswerable", "unanswerable", "May"]),
    "c.jpg": ("Is it on?", ["yes"]),
}
ANSWERS = """image,system,question,answer
a.jpg,Zephyr,What flavour is this?,LEMON
a.jpg,Quokka,what flavour is this,orange
b.jpg,Zephyr,What is the date?,Sorry but I cannot read it.
b.jpg,Quokka,What is the date?,07/31
c.jpg,Zephyr,Is it on?,unanswerable
c.jpg,Quokka,Is it on?,
elsewhere.jpg,Zephyr,What is it?,tea
"""


@pytest.fixture(autouse=True)
def _in_a_set_with_questions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("set/val", "set/questions"):
        Path(folder).mkdir(parents=True)
    for name in (*PEOPLE, "unasked.jpg"):
        Image.effect_noise((40, 30), 60).save(f"set/val/{name}")
    entries = [
        {"image": name, "question": question, "answers": [{"answer": each} for each in answers]}
        for name, (question, answers) in PEOPLE.items()
    ]
    Path("set/questions/val.json").write_text(json.dumps(entries))
    Path("answers.csv").write_text(ANSWERS)


def create(images="set", **options):
    study.create("s", images, task="questions", **options)
    return read_records(SqliteFile(DEFAULT_FILE), "s")


def client():
    services = Services(SqliteFile(DEFAULT_FILE), Operator(SECRET))
    app = Starlette(routes=plain_routes(services))
    return TestClient(app, headers={"Authorization": f"Bearer {SECRET}"})


def first_page(browser, rater):
    form = {"action": "join", "consent": "on", "rater": rater}
    return browser.post("/study/s", data=form).text


@pytest.mark.parametrize(
    "source",
    [
        {"models": "file:answers.csv", "split": "dev"},
        {"captions": "answers.csv", "images": "set/val"},
    ],
)
def test_raters_get_the_question_and_peoples_answer_and_no_systems_name(source):
    assert [item.identical for item in create(**source).items] == [False, False, True]
    pages = "".join(first_page(client(), rater) for rater in ("ann", "bob"))
    for shown in (
        *("What flavour is this?", "People’s commonest answer", ">Lemon<", ">Lemon.<", "Answer B"),
        *("What is the date?", "It cannot be told from this photo.", "The system could not tell."),
    ):
        assert shown in pages
    assert [each for each in ("Zephyr", "LEMON", "Sorry", "Caption") if each in pages] == []


def test_the_operator_uploads_photos_with_published_questions_and_answers():
    files = [("photos", Path("set/val/a.jpg")), ("captions", Path("answers.csv"))]
    files.append(("contexts", Path("set/questions/val.json")))
    browser, form = client(), {"name": "s", "protocol": "pairwise", "task": "questions"}
    sent = [(field, (file.name, file.read_bytes())) for field, file in files]
    page = browser.post("/operator/new", data=form, files=sent).raise_for_status().text
    while "Creating s." in page:
        page = browser.get("/operator").text
    assert "Photos: 1, of which 1 have people" in page
    assert ">Lemon<" in first_page(browser, "ann")


def test_the_question_reaches_the_report_the_exports_and_a_judge():
    records = create(models="file:answers.csv", protocol="failures")
    for rater in ("ann", "bob"):
        rate_all(SqliteFile(DEFAULT_FILE), records.study, rater, first_choices)
    report = study.report("s")
    assert (report.task, report.scores) == ("questions", ["accuracy"])
    assert "For 3 photos, raters were given people's commonest answer." in report.methods
    assert "What flavour is this?" in report.as_text()
    assert "caption" not in report.as_text().lower()
    rows = study.export("s", "all")
    assert {(row["question"], row["peoples_answer"]) for row in rows} == {
        ("What flavour is this?", "Lemon"),
        ("What is the date?", "unanswerable"),
        ("Is it on?", "yes"),
    }
    assert len(Path("all/verdicts.csv").read_text().splitlines()) == 1

    reply = completion('{"outcome": "right", "failures": [], "wrong_words": []}')
    with serve_chat() as server:
        server.answer = lambda _: reply
        assert "6 more items" in study.judge("s", f"api:critic@{server.url}")
    prompts = str(server.requests)
    for text in ('asked: "Is it on?"', 'commonest answer: "Lemon"', 'Answer: "Orange."'):
        assert text in prompts


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"protocol": "thumb"}, "thumb is for captions"),
        ({"task": "captions"}, "holds answers to questions"),
        ({"models": ["aoanet", "baseline"]}, "aoanet cannot take questions"),
        ({"images": "plain"}, "None of these photos has a question"),
    ],
)
def test_a_wrong_request_names_its_cause(options, cause):
    Path("plain").mkdir()
    Image.new("RGB", (8, 8)).save("plain/a.jpg")
    usual = {"images": "set", "task": "questions", "models": "file:answers.csv"}
    with pytest.raises(QacapError, match=cause):
        study.create("s", **usual | options)
