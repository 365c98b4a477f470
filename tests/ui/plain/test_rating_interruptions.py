"""A rater goes back, reloads, shares a browser, or meets a study that is not open."""

import sqlite3

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.testclient import TestClient

from qacap.study.management.control import set_state
from qacap.study.management.roster import erase_rater
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.pages.rating.page import routes
from qacap.ui.services import Services
from tests.support.rating_pages import arrive, click, start, values


@pytest.fixture
def unchecked(tmp_path):
    """The options for a protocol of two questions and no attention checks."""
    question = '[[questions]]\nid = "{0}"\nkind = "preference"\ntext = "{0}?"\n'.format
    head = 'format_version = 1\ntitle = "T"\ninstructions = "I"\nchecks = []\n'
    (tmp_path / "own.toml").write_text(head + question("better") + question("shorter"))
    return "--protocol", tmp_path / "own.toml"


def choose(page, label, questions=("better", "shorter")):
    for question in questions:
        page.get_by_role("group", name=question).get_by_role("radio", name=label).check()


def test_one_person_is_one_rater_and_a_second_can_start_as_another(site, new_study, open_page):
    name = new_study()
    page = open_page(f"/study/{name.lower()}")
    (second_tab := page.context.new_page()).goto(f"/study/{name.upper()}/")
    start(page)
    start(second_tab)
    page.get_by_role("radio", name="Equally good").check()
    click(page, "Save", "Item 2")
    page.goto(f"/study/{name.lower()}")
    arrive(page, "Item 2")
    page.context.clear_cookies()
    page.reload()
    arrive(page, "Item 2")
    assert len(site.records(name).raters) == 1

    page.get_by_text("Not you?").click()
    own_link = page.get_by_role("link", name="link of their own").get_attribute("href")
    click(page, "Start as someone else", "Which caption")
    start(page)
    page.goto(own_link)
    arrive(page, "Item 2")
    assert len(site.records(name).raters) == 2

    page.goto(f"/study/{name}?rater=anna")
    start(page)
    page.context.clear_cookies()
    page.reload()
    arrive(page, "Item 1")


def test_the_browsers_back_and_forward_move_among_items_and_lose_nothing(
    site, new_study, open_page, unchecked
):
    name = new_study(*unchecked)
    page = open_page(f"/study/{name}")
    start(page)
    for then in ("Item 2", "Item 3"):
        choose(page, "Equally good")
        click(page, "Save", then)
    choose(page, "Both are bad", ["better"])
    page.go_back()
    arrive(page, "Item 2")
    page.go_back()
    arrive(page, "Item 1")
    choose(page, "Both are bad")
    page.reload()
    expect(page.get_by_text("Your latest change is not saved yet")).to_be_visible()
    page.go_forward()
    arrive(page, "Item 2")
    assert values(site, name) == ["both_bad"] * 2 + ["tie"] * 2
    page.go_forward()
    arrive(page, "Item 3")
    expect(page.get_by_role("radio", checked=True)).to_have_accessible_name("Both are bad")


def test_without_scripts_back_and_forward_save_or_warn(site, new_study, open_page, unchecked):
    name = new_study(*unchecked)
    page = open_page(f"/study/{name}", java_script_enabled=False)
    start(page)
    for then in ("Item 2", "Item 3"):
        choose(page, "Equally good")
        click(page, "Save", then)
    choose(page, "Both are bad", ["better"])
    page.get_by_role("button", name="Back").click()
    expect(page.get_by_role("alert")).to_contain_text("same button again")
    expect(page.get_by_role("radio", checked=True)).to_have_count(1)
    click(page, "Back", "Item 2")
    choose(page, "Both are bad")
    click(page, "Forward", "Item 3")
    assert values(site, name) == ["tie"] * 2 + ["both_bad"] * 2


def test_a_rater_is_told_of_a_pause_a_close_and_an_erasure(
    site, new_study, open_page, unchecked, assert_accessible
):
    name = new_study(*unchecked, "--completion-code", "C0DE")
    page = open_page(f"/study/{name}?PROLIFIC_PID=5f3a9")
    start(page)
    set_state(site.database, name, "paused")
    choose(page, "Equally good")
    click(page, "Save", "This study is paused")
    assert_accessible(page)
    arrive(open_page(f"/study/{name}"), "This study is paused")
    set_state(site.database, name, "open")
    click(page, "See if it has reopened", "Item 2")
    click(page, "Back", "Item 1")
    set_state(site.database, name, "closed")
    choose(page, "Both are bad")
    click(page, "Save", "This study has closed")
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    expect(page.get_by_text("C0DE")).to_be_visible()
    assert values(site, name) == ["tie"] * 2
    erase_rater(site.database, name, "5f3a9")
    page.reload()
    arrive(page, "have been erased")


def test_declining_and_skipping_everything_earn_no_completion_code(
    site, new_study, open_page, unchecked
):
    name = new_study(*unchecked, "--completion-code", "C0DE", "--no-consent-code", "NOPE")
    page = open_page(f"/study/{name}?PROLIFIC_PID=5f3a9")
    expect(page.get_by_text("We also keep your Prolific ID")).to_be_visible()
    click(page, "I do not consent", "not taking part")
    assert page.get_by_role("link").get_attribute("href").endswith("?cc=NOPE")
    assert site.records(name).raters == []

    page.reload()
    start(page)
    for then in ("Item 2", "Item 3", "You skipped every item"):
        page.get_by_text("Skip this item").click()
        page.get_by_label("Why are you").fill("No photo")
        click(page, "Skip", then)
    assert "C0DE" not in page.content()
    click(page, "Go back and answer", "Item 1")
    choose(page, "Equally good")
    click(page, "Save", "Item 2")
    click(page, "Forward", "Item 3")
    click(page, "Forward", "Thank you")
    expect(page.get_by_text("You answered 1 item and skipped 2")).to_be_visible()
    with page.expect_response(f"**/{name}"):
        page.go_back()
    arrive(page, "Thank you")


def test_declining_after_joining_in_another_tab_withdraws(site, new_study, open_page):
    name = new_study()
    page = open_page(f"/study/{name}?PROLIFIC_PID=5f3a9&SESSION_ID=2")
    start(open_page(page.url))
    click(page, "I do not consent", "You have left")
    assert [each.exclusion for each in site.records(name).raters] == ["left"]


def test_choices_and_words_are_answered_by_keyboard_and_the_screen_reader_tick_can_be_undone(
    site, new_study, open_page, use, assert_accessible
):
    name = new_study("--protocol", "failures")
    page = open_page(f"/study/{name}")
    page.get_by_role("checkbox", name="I use a screen reader").check()
    start(page)
    use(page, "radio", "Rely on it", "Space")
    use(page, "checkbox", "Hard to follow", "Space")
    use(page, "checkbox", "None of these", "Space", "Enter")
    expect(page.get_by_role("alert")).to_contain_text('or tick "None of the words"')
    use(page, "checkbox", "(word 2 of", "Space")
    assert_accessible(page)
    click(page, "Save", "Item 2")
    assert sorted(values(site, name)) == ["2", "none", "rely"]

    page.get_by_text("Screen reader setting").click()
    page.get_by_role("button", name="I do not use a screen reader").click()
    expect(page.get_by_role("img")).to_be_visible()
    for key in ("3", "1", "4", "Tab", "Tab", "Tab", "Tab", "Tab", "Tab", "0", "Enter"):
        page.keyboard.press(key)
    arrive(page, "A quick question")
    assert sorted(values(site, name)) == ["invented misread_text", "none", "wrong"]
    page.get_by_text("Screen reader setting").click()
    click(page, "Leave the study", "You have left")
    assert values(site, name) == []


def test_with_a_full_disk_the_page_that_says_so_holds_the_answer(site, new_study, monkeypatch):
    name = new_study("--protocol", "correction")
    client = TestClient(Starlette(routes=routes(Services(site.database, Operator(None)))))
    form = {"rater": "ann", "consent": "on", "q.corrected_caption.A": "A <tabby> cat"}
    page = client.post(f"/study/{name}", data=form | {"action": "join"}).text
    form |= {"action": "answer", "token": page.split('name="token" value="')[1][:32]}

    def no_room(*_, **__):
        # Even reading needs room, for the index of the write-ahead log.
        raise sqlite3.OperationalError("disk I/O error")

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", no_room)
        reply = client.post(f"/study/{name}", data=form)
    assert reply.status_code == 503
    for kept in ("still here", "A &lt;tabby&gt; cat</textarea>", form["token"], "Try again"):
        assert kept in reply.text
