"""A rater's place is theirs alone, in whichever browser they come back."""

import html
import re
import shutil
from pathlib import Path

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from qacap.database.sqlite_file import SqliteFile
from qacap.study.creation.example import find_study_or_example
from qacap.study.management.control import set_state
from qacap.study.management.roster import renew_link
from qacap.study.snapshot import read_records
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.pages.rating.page import routes
from qacap.ui.services import Services

STUDY = "/study/example"
VOTE = {"action": "answer", "q.preference": "tie"}


@pytest.fixture
def database(tmp_path):
    """It holds the study `pilot`, with the rater ann, as an earlier release stored them."""
    released = Path(__file__).parents[2] / "released/0.2.0/judgements.db"
    database = SqliteFile(Path(shutil.copy(released, tmp_path)))
    find_study_or_example(database, "example")
    return database


@pytest.fixture
def browser(database):
    return lambda: TestClient(Starlette(routes=routes(Services(database, Operator(None)))))


def hidden(page):
    """The hidden fields of the page's first form."""
    form = page.text.partition("<form")[2].partition("</form>")[0]
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))


def send(client, page, **fields):
    return client.post(page.url.path, data=hidden(page) | fields)


def rate_one(client, link):
    return send(client, send(client, client.get(link), consent="on"), **VOTE)


def test_a_guessed_id_can_neither_read_nor_change_a_place(database, browser):
    anna = browser()
    second = rate_one(anna, f"{STUDY}?rater=anna")
    for link in ("rater=anna", "rater=ANNA&key=guess", "PROLIFIC_PID=anna&SESSION_ID=1"):
        reply = browser().get(f"{STUDY}?{link}")
        assert (reply.status_code, "key is needed" in reply.text) == (403, True)
    for action in ("join", "revisit", "answer", "leave", "group"):
        form = hidden(second) | VOTE | {"key": "", "action": action, "consent": "on", "item": "1"}
        reply = browser().post(STUDY, data=form)
        assert (reply.status_code, "Item" in reply.text, reply.cookies) == (409, False, {})
    assert len(read_records(database, "example").ratings) == 1
    assert "Item 2" in anna.get(f"{STUDY}?rater=anna").text


def test_a_rater_resumes_elsewhere_by_their_link_their_key_or_a_new_link(database, browser):
    second = rate_one(browser(), f"{STUDY}?rater=anna")
    own_link = html.unescape(re.findall(r'href="([^"]+)">your own link', second.text)[0])
    assert "Item 2" in browser().get(own_link).text
    other = browser()
    locked = other.get(f"{STUDY}?rater=anna")
    assert "not this rater" in send(other, locked, key="wrong").text
    assert "Item 2" in send(other, locked, key=f" {hidden(second)['key'].upper()} ").text
    assert "Item 2" in other.get(STUDY).text
    assert "Item 2" in other.get(renew_link(database, "example", "anna")).text
    assert browser().get(own_link).status_code == 403


def test_prolifics_own_link_opens_the_place_in_any_browser(browser):
    link = f"{STUDY}?PROLIFIC_PID={'5f' * 12}&STUDY_ID=1&SESSION_ID="
    rate_one(browser(), f"{link}6a1b")
    assert "Item 2" in browser().get(f"{link}6a1b").text
    assert browser().get(f"{link}other").status_code == 403


def test_a_start_whose_reply_was_lost_can_be_sent_again(browser):
    consent = browser().get(f"{STUDY}?rater=anna")
    for _ in range(2):
        assert "Item 1" in send(browser(), consent, consent="on").text


def test_a_rater_from_an_earlier_release_carries_on_and_then_has_a_key(browser):
    link, ann = "/study/pilot?rater=ann", browser()
    assert "Item 2" in browser().get(link).text
    assert send(ann, ann.get(link), **VOTE).status_code == 200
    assert [each.get(link).status_code for each in (ann, browser())] == [200, 403]


def test_someone_who_starts_during_a_pause_gets_the_consent_form_after_it(database, browser):
    client = browser()
    consent = client.get(f"{STUDY}?PROLIFIC_PID=5f3a9")
    set_state(database, "example", "paused")
    paused = send(client, consent, consent="on")
    assert "nothing about you has been stored" in paused.text
    assert "This study is paused" in send(client, paused).text
    set_state(database, "example", "open")
    assert hidden(send(client, paused)) == hidden(consent)
