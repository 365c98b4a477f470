"""A judgement belongs to exactly what was on screen, and the page tells the truth about it."""

import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

from playwright.sync_api import expect

from qacap.photos.opening import photo_hash
from tests.support.compare_page import save, show_example, upload, wait_for_captions


def judge(page, note, said="Saved."):
    page.get_by_role("radio", name="A tie").check()
    page.get_by_label("Note").fill(note)
    save(page, said)


def test_a_changed_answer_replaces_the_first_even_after_a_reload(page, visit, server, photos):
    coffee = photo_hash(photos["Coffee"])
    show_example(page, "Coffee")
    page.get_by_label("Keep my photo").check()
    judge(page, "First thoughts", "The photo was kept")
    assert len(server.rows("photos", coffee)) == 1

    page.reload()
    wait_for_captions(page)
    expect(page.get_by_label("Note")).to_have_value("First thoughts")
    page.get_by_role("radio", name="Both are bad").check()
    page.get_by_label("Keep my photo").uncheck()
    save(page, "in place of your earlier answer. The photo was not kept")
    assert server.rows("photos", coffee) == []

    other = visit(server)
    show_example(other, "Coffee")
    judge(other, "Another visitor")
    rows = [row for row in server.rows("judgements", coffee) if row["model_a"] == "baseline"]
    assert sorted(row["preference"] for row in rows if not row["noise"]) == ["both_bad", "tie"]

    other.get_by_label("Keep my photo").check()
    save(other, "The photo was kept")
    other.get_by_role("button", name="Judge as someone else").click()
    expect(other.get_by_label("Note")).to_be_empty()
    judge(other, "A colleague at the same computer")
    notes = {row["note"] for row in server.rows("judgements", coffee)}
    assert {"Another visitor", "A colleague at the same computer"} <= notes
    other.get_by_role("button", name="Remove every photo").click()
    expect(other.locator("#judgement-status")).to_contain_text("Removed 1 photo")


def test_each_noise_has_its_own_judgement_and_its_own_draft(page, server, photos):
    noise, coins = page.get_by_label("Noise", exact=True), photo_hash(photos["Coins"])
    show_example(page, "Coins", pair="aoanet")
    page.get_by_label("Keep my photo").check()
    judge(page, "Of no noise")
    page.get_by_label("Corrected caption").fill("Typed, and not saved")
    expect(page.locator("#judgement-status")).to_be_empty()

    # Until the new captions come, the old ones are called out of date and cannot be judged.
    held = []
    page.route("**/page-assets/qacap.css", lambda route: held.append(route))
    noise.select_option("dark")
    page.get_by_label("Severity").fill("0")
    expect(page.get_by_text("This is out of date")).to_be_visible()
    save(page, "Not saved: these captions are for your earlier choices")
    for request in held:
        request.continue_()
    page.unroute("**/page-assets/qacap.css")
    wait_for_captions(page)
    expect(page.get_by_label("Corrected caption")).to_be_empty()
    expect(page.get_by_label("Keep my photo")).not_to_be_checked()
    judge(page, "Of severity 0", "Saved. The photo is still kept")
    first, second = (row for row in server.rows("judgements", coins) if not row["context"])
    assert first["view_hash"] == second["view_hash"]
    assert {first["note"], second["note"]} == {"Of no noise", "Of severity 0"}

    noise.select_option("none")
    expect(page.get_by_label("Corrected caption")).to_have_value("Typed, and not saved")
    assert len(server.rows("photos", coins)) == 1
    page.get_by_role("button", name="Remove every photo").click()
    expect(page.locator("#judgement-status")).to_contain_text("Removed 1 photo")
    expect(page.get_by_label("Keep my photo")).not_to_be_checked()
    assert server.rows("photos", coins) == []


def test_no_judgement_is_offered_while_captions_are_written(page):
    show_example(page, "Bleach", pair="aoanet")
    page.get_by_label("Noise", exact=True).select_option("flip")
    forms = page.wait_for_function(
        "() => document.querySelector('#noisy .busy') && [document.forms.length]", timeout=180_000
    )
    assert forms.json_value() == [1]  # only the controls
    wait_for_captions(page)


def test_the_server_stores_only_its_own_captions(page, server, photos):
    form = {"example": "Shaky clock", "pair": "smolvlm", "rater": "me", "preference": "a"}
    reply = page.request.post("/judgements", form=form | {"shown": "other captions"})
    assert reply.json()["text"].startswith("Not saved. The captions on your page are out of date")
    assert server.rows("judgements", photo_hash(photos["Shaky clock"])) == []


def test_a_locked_database_is_reported_and_the_answer_stays(page, server):
    show_example(page, "Medicine")
    with closing(sqlite3.connect(server.database)) as lock:
        lock.execute("begin exclusive")
        judge(page, "Worth keeping", "Not saved. The database is locked")
    expect(page.get_by_label("Note")).to_have_value("Worth keeping")
    save(page, "Saved.")


def test_a_network_cut_and_a_restart_lose_nothing(start_app, visit, photos, tmp_path):
    """The upload has an example's pixels, so that neither server needs a model."""
    photos["Cat"].save(tmp_path / "my cat #1.png")
    no_models = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    with start_app(tmp_path, **no_models) as first:
        page = visit(first)
        upload(page, tmp_path / "my cat #1.png")
        wait_for_captions(page)
        judge(page, "Before the cut", "not kept. Its upload is deleted within 30 minutes")
        page.evaluate("window.isFirstLoad = true")
        page.context.set_offline(True)
        save(page, "Not saved: the server did not reply")
        page.get_by_role("button", name="Compare").click()
        expect(page.locator("#choices-status")).to_contain_text("The server did not reply")
        page.context.set_offline(False)
    judge(page, "After the restart", "Not saved")

    with start_app(tmp_path, port=urlsplit(first.url).port, **no_models) as second:
        save(page, "Saved, in place of your earlier answer")
        (row,) = second.rows("judgements", photo_hash(photos["Cat"]))
        assert row["note"] == "After the restart"
        page.get_by_label("Noise", exact=True).select_option("none")
        wait_for_captions(page)
        expect(page.get_by_role("heading", name="my cat #1.png, with no noise")).to_be_visible()
        assert page.evaluate("window.isFirstLoad")
