import re

from playwright.sync_api import expect

from qacap.photos.opening import photo_hash
from qacap.ui.captioning.examples import EXAMPLE_CONTEXTS
from tests.support.compare_page import explain, save, upload, wait_for_captions


def test_alt_text_is_compared_explained_and_judged(visit, server, photos, assert_accessible):
    page = visit(server, "/alt-text")
    assert_accessible(page)
    status, context = page.locator("#compare-status"), page.get_by_label("Caption or nearby text")
    page.get_by_role("button", name="Astronaut").click()
    expect(status).to_contain_text("Alt text ready")
    expect(context).to_have_value(EXAMPLE_CONTEXTS["Astronaut"])
    explain(page, "view")
    page.get_by_role("group", name="With the context, word").get_by_role("radio").nth(1).check()
    shares = re.compile(r"Attention: (\d+)% picture, (\d+)% text, most on (.+)")
    expect(page.locator(".looked p")).to_contain_text(shares)
    picture, text, words = shares.search(page.inner_text(".looked p")).groups()
    assert int(picture) + int(text) == 100
    assert [word in context.input_value() for word in words.split(", ")] == [True] * 3
    assert "data:image" in page.locator(".heatmap").get_attribute("style")
    assert_accessible(page)

    page.get_by_role("radio", name="A tie").check()
    save(page, "Saved.")
    page.get_by_role("combobox", name="Model").select_option("context-gru")
    wait_for_captions(page, "Alt text ready")
    page.get_by_role("radio", name="Both are bad").check()
    save(page, "Saved. The photo")
    context.fill(long := "<b>An astronaut</b>" + " in orange" * 20)
    save(page, "Not saved: these captions are for your earlier choices")
    page.get_by_role("button", name="Write alt text").click()
    expect(status).to_contain_text("only its first 19 word(s) were read")
    page.get_by_role("radio", name=re.compile("^With the context")).check()
    page.get_by_role("button", name="Save judgement").click()
    expect(page.locator("#judgement-status")).to_contain_text("Saved.")
    rows = server.rows("judgements", photo_hash(photos["Astronaut"]))
    short = {r["model_b"]: r["preference"] for r in rows if r["context"] not in ("", long)}
    assert short == {"context": "tie", "context-gru": "both_bad"}
    (row,) = (each for each in rows if each["context"] == long)
    assert (row["model_a"], row["model_b"]) == ("context-gru without context", "context-gru")
    assert (row["context"], row["preference"]) == (long, "b")


def test_an_examples_text_leaves_with_it_and_never_replaces_the_visitors(visit, server, tmp_path):
    page = visit(server, "/alt-text")
    context = page.get_by_label("Caption or nearby text")
    for name in ("Rocket", "Coins"):
        page.get_by_role("button", name=name).click()
        expect(context).to_have_value(EXAMPLE_CONTEXTS[name])
    (tmp_path / "mine.jpg").touch()
    upload(page, tmp_path / "mine.jpg")
    expect(context).to_be_empty()

    page.get_by_role("combobox", name="Model").select_option("context-gru")
    context.fill("My own words")
    page.get_by_role("button", name="Rocket").click()
    wait_for_captions(page, "Alt text ready")
    page.reload()
    wait_for_captions(page, "Alt text ready")
    expect(context).to_have_value("My own words")
