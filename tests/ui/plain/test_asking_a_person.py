"""From the preview page to the help queue and back, with the interruptions that people meet."""

import httpx
import pytest
from PIL import Image
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.testclient import TestClient

from qacap.feedback.handover import HandOver
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.pages.preview.page import routes
from qacap.ui.services import Services

PHOTO = Image.new("RGB", (40, 30))


@pytest.fixture
def queue(site):
    yield HandOver(site.database)
    with site.database.erasing() as db:
        db.execute("delete from hand_overs")


@pytest.fixture
def preview(open_page):
    page = open_page("/preview")
    page.get_by_label("Or try one of ours").select_option("Medicine")
    page.get_by_role("button", name="Describe the example").click()
    expect(page.get_by_role("img", name="Your photo")).to_be_visible()
    return page


def sign_in(page, site):
    page.get_by_label("secret").fill(site.secret)
    page.get_by_role("button", name="Sign in").click()


def test_a_preview_outlasts_a_saved_answer_a_reload_and_back(preview, queue):
    told, photo = preview.inner_text("#told"), f"{preview.url}/photo"
    preview.get_by_role("radio", name="Partly").check()
    preview.get_by_label("Note").fill("x" * 5001)
    preview.reload()
    preview.get_by_role("button", name="Save my answer").click()
    expect(preview.get_by_role("alert")).to_have_text(
        "Not saved: the note has 5,001 characters. Shorten it to 5,000."
    )
    expect(preview.get_by_role("alert")).to_be_in_viewport()
    preview.get_by_label("Note").fill("Too vague")
    preview.get_by_role("button", name="Save my answer").click()
    expect(preview.locator("#news")).to_contain_text("Saved.")
    expect(preview.locator("#news")).to_be_focused()
    assert httpx.get(photo).status_code == 200

    # The message was a guess that says to check with a person, not a withheld one.
    assert "person" in told
    preview.get_by_label("I agree").check()
    preview.get_by_role("button", name="Ask a person").click()
    expect(preview.locator("#live")).to_contain_text("Waiting for a person")
    preview.go_back()
    expect(preview.locator("#told")).to_have_text(told)
    expect(preview.get_by_label("Note")).to_have_value("Too vague")
    expect(preview.get_by_role("link", name="See their answer")).to_be_visible()
    preview.get_by_role("button", name="Erase the photo now").click()
    expect(preview.locator("#news")).to_have_text("The photo is erased.")
    assert (queue.waiting(), httpx.get(photo).status_code) == ([], 404)
    preview.go_back()
    expect(preview.locator("#news")).to_contain_text("has been deleted")


def test_a_photo_that_is_sent_twice_is_queued_once_and_has_no_other_copy(preview, queue):
    first, second = (httpx.post(f"{preview.url}/ask", data={"consent": "on"}) for _ in range(2))
    assert first.headers["location"] == second.headers["location"]
    assert (len(queue.waiting()), httpx.get(f"{preview.url}/photo").status_code) == (1, 404)


def test_after_a_restart_a_preview_still_leads_to_its_answer_and_erases_it(site, preview, queue):
    preview.get_by_label("Ask a question about this photo").fill("How many are there?")
    httpx.post(f"{preview.url}/ask", data={"consent": "on"})
    site.kill()
    site.start()
    preview.get_by_role("button", name="Get the answer").click()
    expect(preview.locator("#news")).to_contain_text("Choose it again")
    preview.reload()
    expect(preview.get_by_label("Your question")).to_have_value("How many are there?")
    assert "deleted" not in preview.inner_text("main")
    queue.answer(queue.waiting()[0].id, "Paracetamol.")
    preview.get_by_role("link", name="See their answer").click()
    expect(preview.locator("#live")).to_contain_text("Paracetamol.")
    preview.go_back()
    preview.get_by_role("button", name="Erase the photo now").click()
    expect(preview.locator("#news")).to_have_text("The photo is erased.")
    with site.database.reading() as db:
        assert db["hand_overs"].count == 0


def test_with_nobody_on_duty_a_preview_says_whom_to_ask_and_erases_the_photo(database):
    client = TestClient(Starlette(routes=routes(Services(database, Operator(None)))))
    shown = client.post("/preview", data={"example": "Medicine"}, headers={"Accept": "text/html"})
    assert "ask a pharmacist" in shown.text
    saved = client.post(f"{shown.url}/feedback", data={"helped": "no"})
    assert "does not include the photo" in saved.text
    client.post(f"{shown.url}/erase")
    assert client.get(f"{shown.url}/photo").status_code == 404


def test_the_queue_stays_true_and_keeps_its_drafts(site, open_page, queue):
    page = open_page("/operator/hand-over")
    sign_in(page, site)
    expect(page.locator("#live")).to_contain_text("None waiting")
    withdrawn, *_ = [queue.ask(PHOTO, "Dark.", question=each) for each in ("", "", "Is it <on>?")]
    drafts = page.get_by_role("textbox")
    expect(drafts).to_have_count(3)
    for place, text in enumerate(["Rice", "Beans", "Peas"]):
        drafts.nth(place).fill(text)
    queue.withdraw(withdrawn)
    expect(page.get_by_role("img")).to_have_count(2)
    expect(page.get_by_text("This photo was withdrawn").first).to_be_visible()
    page.get_by_role("button", name="Send").nth(1).click()
    expect(drafts).to_have_count(1)
    expect(page.get_by_label("Is it <on>?")).to_have_value("Peas")

    site.kill()
    expect(page.locator("#live")).to_contain_text("not replying")
    site.start()
    expect(page.get_by_label("secret")).to_be_visible()
    queue.ask(PHOTO, "Blurred.")
    sign_in(page, site)
    expect(page.locator("#live")).to_contain_text("2 waiting")
    expect(drafts.first).to_have_value("Peas")


def test_a_phone_opens_its_back_camera_and_sends_the_photo_in_one_press(
    open_page, assert_accessible
):
    page = open_page("/preview", viewport={"width": 360, "height": 640}, has_touch=True)
    assert_accessible(page)
    page.get_by_label("Your question").fill("What is it?")
    with page.expect_file_chooser() as chooser:
        page.get_by_text("Open the camera").tap()
    assert chooser.value.element.get_attribute("capture") == "environment"
    chooser.value.set_files({"name": "image.jpg", "mimeType": "image/jpeg", "buffer": b"hi"})
    expect(page.get_by_role("alert")).to_contain_text("not an image")
    expect(page.get_by_label("Your question")).to_have_value("What is it?")
