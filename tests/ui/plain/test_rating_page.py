import re
import sqlite3
import threading
from contextlib import closing, suppress

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.rating_pages import start, values


def heading(page):
    return page.get_by_role("heading", level=1)


def press(page, keys, then):
    for key in keys.split():
        page.keyboard.press(key)
    expect(heading(page)).to_contain_text(then)
    expect(heading(page)).to_be_focused()


def test_a_prolific_rater_finishes_by_keyboard_and_nothing_on_the_wire_unblinds(
    site, new_study, open_page, assert_accessible
):
    name, traffic = new_study("--completion-code", "C0DE42"), []
    page = open_page("/operator")

    def overhear(route):
        reply = route.fetch()
        traffic.append(f"{route.request.url} {reply.headers} {reply.body().decode('latin-1')}")
        route.fulfill(response=reply)

    page.route("**/*", overhear)
    page.goto(f"/study/{name}?PROLIFIC_PID=5f3a9&STUDY_ID=1&SESSION_ID=2")
    assert_accessible(page)
    start(page)
    assert_accessible(page)
    expect(page.get_by_text(re.compile(r"^One thing <b>\d</b>\.$"))).to_be_visible()
    expect(page.get_by_text("Another thing.")).to_be_visible()
    expect(page.get_by_text("<i>News</i>")).to_be_visible()
    expect(page.get_by_role("img")).not_to_have_js_property("naturalWidth", 0)

    press(page, "3 Enter", "Item 2")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    press(page, "b", "Item 1")
    expect(page.get_by_role("radio", name="Equally good")).to_be_checked()
    press(page, "4 Enter", "Item 2")
    press(page, "s b a d Enter", "A quick question")
    assert_accessible(page)
    press(page, "3 Enter", "Item 3")
    on_the_left = "a" if page.get_by_text("thing").first.inner_text().startswith("One") else "b"
    press(page, "1 Enter", "A quick question")
    assert "C0DE42" not in "".join(traffic)
    press(page, "2 Enter", "Thank you")
    assert_accessible(page)
    link = page.get_by_role("link", name="Return to Prolific")
    expect(link).to_have_attribute("href", re.compile("cc=C0DE42$"))

    records = site.records(name)
    assert values(site, name) == ["both_bad", on_the_left]
    assert [skip.reason for skip in records.skips] == ["bad"]
    assert [(each.hash, each.flagged) for each in records.raters] == [
        (records.study.rater_hash("5f3a9"), False)
    ]
    assert sum("image/jpeg" in each for each in traffic) >= 3
    telltales = r"Zephyr|Quokka|0\.8125|0\.4375|81%|ANOTHER|one thing|cat\.jpg|coffee|rocket"
    assert re.findall(telltales, "".join(traffic)) == []


def test_a_screen_reader_user_gets_no_photo_and_no_shortcuts_and_can_resume(
    site, new_study, open_page, assert_accessible
):
    name = new_study("--protocol", "harm")
    page = open_page(f"/study/{name}")
    page.get_by_role("checkbox", name="I use a screen reader").check()
    start(page)
    expect(page.get_by_role("img")).to_have_count(0)
    page.keyboard.press("1")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Please answer")
    question = page.get_by_role("group", name="If this caption were wrong")
    expect(question).to_have_accessible_description(re.compile("Please answer"))
    assert_accessible(page)
    page.get_by_role("checkbox", name="Keyboard shortcuts").check()
    press(page, "1 Enter", "Item 2")

    context = page.context
    page.close()
    (page := context.new_page()).goto(f"/study/{name}")
    expect(heading(page)).to_contain_text("Item 2")
    expect(page.get_by_role("checkbox", name="Keyboard shortcuts")).to_be_checked()
    assert [each.group for each in site.records(name).raters] == ["screen_reader"]


@pytest.mark.parametrize("scripts", [True, False])
def test_a_locked_database_is_named_and_the_answer_stays_on_screen(
    site, new_study, open_page, scripts
):
    name = new_study("--protocol", "correction")
    page = open_page(f"/study/{name}", java_script_enabled=scripts)
    start(page)
    text, save = page.get_by_label("What should"), page.get_by_role("button", name="Save")
    text.fill("</textarea> A cat")
    with closing(sqlite3.connect(site.database.path)) as other_program:
        other_program.execute("begin immediate")
        save.click()
        expect(page.get_by_role("alert")).to_contain_text("Not saved. The database is locked")
    expect(text).to_have_value("</textarea> A cat")
    save.click()
    expect(heading(page)).to_contain_text("Item 2")
    if scripts:
        # The second click of a double click, arriving after the next item has.
        save.dispatch_event("click", {"detail": 2})
        page.get_by_role("button", name="Back").click()
        expect(heading(page)).to_contain_text("Item 1")
    assert values(site, name) == ["</textarea> A cat"]


def test_what_was_acknowledged_survives_kill_9_and_the_page_carries_on(site, new_study, open_page):
    name = new_study("--raters-per-item", 1000)
    page = open_page(f"/study/{name}")
    start(page)
    acknowledged, enough = [], threading.Event()

    def rate(prefix):
        with httpx.Client(base_url=site.url) as client, suppress(httpx.TransportError):
            for number in range(250):
                form = {"rater": f"{prefix}{number}", "consent": "on", "q.preference": "tie"}
                item = client.post(f"/study/{name}", data=form | {"action": "join"}).text
                form["token"] = re.findall(r'name="token" value="(\w+)"', item)[0]
                if client.post(f"/study/{name}", data=form | {"action": "answer"}).is_success:
                    acknowledged.append(form["rater"])
                if len(acknowledged) >= 20:
                    enough.set()

    raters = [threading.Thread(target=rate, args=[prefix]) for prefix in "abcd"]
    for rater in raters:
        rater.start()
    assert enough.wait(120)
    site.kill()
    try:
        for rater in raters:
            rater.join()
        page.keyboard.press("4")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("still here")
    finally:
        site.start()
    press(page, "Enter", "Item 2")
    records = site.records(name)
    stored = [rating.rater.hash for rating in records.ratings]
    assert set(map(records.study.rater_hash, acknowledged)) <= set(stored)
    assert len(stored) == len(set(stored))
    assert values(site, name).count("both_bad") == 1


def test_bad_links_and_forms_are_refused_with_a_reason(site, new_study):
    name = new_study()
    with httpx.Client(base_url=f"{site.url}/study/") as client:
        for reply, status, cause in [
            (client.get("nonesuch"), 404, "no study at this link"),
            (client.get(name, params={"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}), 400, "placeholder"),
            (client.get(name, params={"rater": "x" * 201}), 400, "200 characters"),
            (client.post(name, data={"rater": "a", "action": "join"}), 400, "you agree"),
            (client.post(name, data={"rater": "a", "action": "answer"}), 400, "not joined"),
            (client.post(name, data={"rater": "x" * 2_000_000}), 413, "limit of 2 MB"),
        ]:
            assert reply.status_code == status
            assert cause in reply.text
            assert status != 404 or name not in reply.text
    assert site.records(name).raters == []


def test_the_app_serves_the_example_beside_gradio_and_never_the_database(server, visit):
    page = visit(server, "/study/example")
    start(page)
    press(page, "1 Enter", "Item 2")
    with httpx.Client(base_url=server.url) as client:
        assert client.get("/operator").status_code == 401
        for suffix in ("", "-wal"):
            assert client.get(f"/gradio_api/file={server.database}{suffix}").status_code == 403
