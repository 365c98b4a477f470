"""The operator plans, rehearses and checks a study, and corrects or deletes it."""

import os
import time

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from qacap.evaluation.results import SHIPPED_RESULTS, read_results
from qacap.study.creation.example import find_study_or_example
from qacap.study.snapshot import read_records
from qacap.ui.pages.operator import second_process
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.services import Services, plain_routes
from tests.support.chat_server import completion, serve_chat
from tests.support.raters import first_choices, rate_all

SECRET = "a secret for the tests"
STUDY = "/operator/studies/example"


@pytest.fixture
def client(database):
    rate_all(database, find_study_or_example(database, "example"), "ann", first_choices)
    app = Starlette(
        routes=plain_routes(
            Services(database, Operator(SECRET), results=read_results(SHIPPED_RESULTS))
        )
    )
    return TestClient(app, headers={"Authorization": f"Bearer {SECRET}"})


def test_a_plan_is_shown_and_a_fault_points_at_its_field(client):
    assert "194 judgements" in client.post("/operator/plan", data={"win_rate": "0.6"}).text
    assert 'value="21"' in client.get("/operator/new?items_per_rater=21").text
    refusal = client.post("/operator/plan", data={"win_rate": "0.6", "power": "2"})
    assert 'data-field="power">Not planned: power must be at most 0.99.' in refusal.text
    assert 'value="0.6"' in refusal.text
    own_file = client.post("/operator/plan", data={"win_rate": "0.6", "protocol": "own.toml"})
    assert "from the list" in own_file.text


def test_a_rehearsal_is_marked_and_offers_none_of_the_real_downloads(client, database):
    page = client.post(f"{STUDY}/simulated", data={"raters": "4"}).text
    assert page.count("<h3>") == page.count("<h3>Simulated") > 0
    assert "export.csv" not in page
    assert len(read_records(database, "example").raters) == 1


def test_uploaded_scores_are_checked_or_refused_by_their_own_name(client):
    def upload(table):
        return client.post(STUDY, files={"scores": ("mine.csv", table)}).text

    assert "mine.csv has no row for" in upload("image,system,length\ncat.jpg,dualnet,3")
    assert "No row of mine.csv" in upload("image,system,length\ndog.jpg,dualnet,3")


def test_only_the_judge_that_the_server_was_started_with_is_asked(client, monkeypatch):
    with serve_chat() as chat:
        chat.answer = lambda _: completion('{"preference": "tie"}')
        model = f"api:critic@{chat.url}"
        assert client.post(f"{STUDY}/judge", data={"model": model}).status_code == 400
        monkeypatch.setenv("QACAP_JUDGE", model)
        page = client.post(f"{STUDY}/judge").text
        while "data-poll" in page:
            time.sleep(0.05)
            page = client.get(f"{STUDY}/tools").text
    assert "critic answered" in page
    assert "Model-labelled: critic" in client.get(STUDY).text


def test_a_rater_is_found_a_code_is_added_and_the_study_is_deleted(client):
    assert "The list shows only them" in client.post(f"{STUDY}/find", data={"rater": "Ann"}).text
    assert "?rater=ann&amp;key=" in client.post(f"{STUDY}/link", data={"rater": "ann"}).text
    assert "code: C1" in client.post(f"{STUDY}/codes", data={"completion_code": "C1"}).text
    assert "cannot be undone" in client.post(f"{STUDY}/confirm-delete").text
    assert "There are no studies yet" in client.post(f"{STUDY}/delete").text


def test_all_of_it_needs_the_secret(client):
    client.headers.clear()
    actions = ("simulated", "judge", "photo-match", "find", "link", "codes", "delete")
    for path in ("/operator/plan", STUDY, *(f"{STUDY}/{each}" for each in actions)):
        assert client.post(path).status_code == 401


def test_an_evaluations_figure_is_chosen_on_a_page(client):
    assert 'name="scores" value="cider"' in client.get("/operator/tables").text
    assert client.get("/operator/tables/1/export.pdf").content.startswith(b"%PDF")
    assert "no system" in client.get("/operator/tables/1/export.svg?systems=mine").text
    assert client.get("/operator/tables/0/export.svg").status_code == 404
    assert client.post("/operator/plot.svg", data={"plot": "{}"}).status_code == 400


@pytest.mark.slow
def test_a_busy_study_is_read_in_another_process_to_the_same_effect(client, database, monkeypatch):
    def replies():
        paths = "/operator", f"{STUDY}/manage", f"{STUDY}/export.csv", "/operator/studies/typo"
        bad_scores = client.post(STUDY, files={"scores": ("mine.csv", "image,x\ndog.jpg,1")})
        return [(each.status_code, each.text) for each in (*map(client.get, paths), bad_scores)]

    at_home = replies()
    assert [status for status, _ in at_home] == [200, 200, 200, 404, 400]
    monkeypatch.setattr(second_process, "FEWEST_ASSIGNMENTS", 0)
    assert second_process.read_aside(database, lambda _: os.getpid()) != os.getpid()
    assert replies() == at_home
