"""Whole tasks by keyboard alone, with controls found by role and name, as a listener hears them."""

import re

from PIL import Image
from playwright.sync_api import expect

from qacap.database.sqlite_file import SqliteFile
from qacap.photos.opening import photo_hash
from qacap.study.snapshot import read_records

# A headless browser has no voices. This gives it one on the network, and perhaps one of its own.
OVERHEAR_SPEECH = """(hasOwnVoice) => {
  const voices = [false, hasOwnVoice].map((localService) => ({ localService, lang: "en-GB" }));
  window.SpeechSynthesisUtterance = function (text) { this.text = text; };
  speechSynthesis.getVoices = () => voices;
  speechSynthesis.speak = ({ text, voice }) => (window.spoken = [text, voice.localService]);
}"""


def hear(page, last):
    """All that was announced since the last time, up to a text that starts with `last`."""
    page.wait_for_function("last => heard.at(-1)?.startsWith(last)", arg=last, timeout=180_000)
    page.wait_for_timeout(300)
    return page.evaluate("heard.splice(0)")


def test_a_comparison(page, server, use, photos):
    expect(page).to_have_title("Compare: qacap")
    use(page, "link", "Skip to the content", "Enter")
    expect(page.locator("#content")).to_be_focused()
    picker = page.get_by_role("button", name="Your own photo")
    picker.set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": b"hi"})
    expect(picker).to_have_accessible_description(re.compile("not an image"))
    assert "not an image" in hear(page, "")[-1]

    use(page, "button", "Rocket", "Enter")
    (ready,) = hear(page, "Captions ready")
    assert re.match(r"Captions ready\. \w.+ Baseline, \d+% confident, .+ DualNet, \d", ready)
    expect(picker).not_to_have_attribute("aria-invalid", "true")
    timers = page.get_by_test_id("status-tracker").all()
    assert {each.evaluate("timer => getComputedStyle(timer).display") for each in timers} == {
        "none"
    }
    page.locator("#clean .explanation summary").press("Enter")
    use(page, "group", "Baseline, word by word, clean photo", "ArrowRight")
    word = page.get_by_role("radio", checked=True)
    expect(word).to_have_accessible_name(
        re.compile(r"\d+% confident.* looking (mostly|partly|spr)")
    )

    use(page, "group", "Which caption of the noisy photo is better?", "ArrowDown")
    use(page, "checkbox", "Baseline, could mislead", "Space")
    use(page, "button", "Save judgement", "Enter")
    *before, saved = hear(page, "Saved.")
    assert before in ([], ["Saving…"])
    assert "The photo was not kept" in saved
    rows = server.rows("judgements", photo_hash(photos["Rocket"]))
    (row,) = (each for each in rows if not each["question"])
    assert (row["preference"], row["harmful_a"]) == ("b", 1)


def test_a_preview(visit, server, use, photos, assert_accessible):
    page = visit(server, "/preview")
    assert_accessible(page)
    use(page, "button", "Describe it", "Enter")
    assert hear(page, "Choose")[-1] == "Choose a photo first."
    expect(page.get_by_role("button", name="Take or choose a photo")).to_be_focused()

    use(page, "combobox", "Or try one of ours", "ArrowDown")
    use(page, "button", "Describe the example", "Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("What a blind user is told")
    assert hear(page, "Describing") == ["Describing the photo…"]
    told = page.evaluate("document.activeElement.textContent")
    assert "chemical" in told
    assert not re.search("confiden|dualnet|baseline|verdict|%", page.inner_text("main"), re.I)
    page.evaluate(OVERHEAR_SPEECH, False)
    use(page, "button", "Read aloud", "Enter")
    assert hear(page, "This device has no English voice")
    assert page.evaluate("window.spoken") is None
    page.evaluate(OVERHEAR_SPEECH, True)
    use(page, "button", "Read aloud", "Enter")
    assert page.evaluate("spoken") == [told, True]
    other = page.get_by_role("group").filter(has_text="the other model")
    other.locator("summary").press("Enter")
    expect(other).to_contain_text(re.compile("chemical|the same"))
    assert_accessible(page)

    use(page, "group", "Would the first description help?", "ArrowDown")
    use(page, "button", "Save my answer", "Enter")
    expect(page.locator("#news", has_text="Saved.")).to_be_focused()
    (row,) = server.rows("previews", photo_hash(photos["Bleach"]))
    assert (row["helped"], row["model"]) == ("partly", "dualnet")
    assert ("bleach" in told.lower(), "bleach" in str(row).lower()) == (True, False)

    use(page, "textbox", "Ask a question about this photo", "Enter")
    assert "question is empty" in hear(page, "The")[-1]
    page.keyboard.type(f"What colour is the cap? {'w' * 40}\n")  # too wide for a phone
    expect(page.locator(".asked")).to_contain_text("What colour is the cap?")
    expect(page.locator("#told")).to_be_focused()
    expect(page.get_by_label("Ask another question")).to_be_empty()
    use(page, "button", "Read aloud", "Enter")
    assert page.evaluate("spoken")[0] == page.inner_text("#told") != told
    assert_accessible(page)
    use(page, "link", "Its description", "Enter")
    expect(page.locator("#told", has_text=told)).to_be_focused()


def test_a_withheld_preview_can_go_to_a_person(visit, server, use, tmp_path):
    Image.new("RGB", (64, 48)).save(tmp_path / "pocket.jpg")
    page = visit(server, "/preview")
    with page.expect_file_chooser() as chooser:
        use(page, "button", "Take or choose a photo", "Space")
    chooser.value.set_files(tmp_path / "pocket.jpg")
    use(page, "button", "Describe it", "Enter")
    expect(page.locator("#told", has_text="turn on a light")).to_be_focused()
    why = page.get_by_role("group").filter(has_text="Why this answer?")
    expect(why).to_contain_text("withheld. Nothing can be made out in the photo.")
    use(page, "button", "Ask a person", "Enter")
    assert "agree to share" in hear(page, "First")[-1]
    use(page, "checkbox", "I agree", "Space")
    use(page, "button", "Ask a person", "Enter")
    expect(page.get_by_role("status").first).to_contain_text("Waiting for a person")


def test_a_whole_study(visit, server, use):
    page = visit(server, "/study/example?rater=listener")
    use(page, "checkbox", "I use a screen reader", "Space")
    use(page, "checkbox", "agree to take part", "Space")
    use(page, "button", "Start", "Enter")
    heading, steps = page.get_by_role("heading", level=1), []
    expect(heading).to_contain_text("Item 1")
    while (step := heading.inner_text()) != "Thank you":
        expect(heading).to_be_focused()
        expect(page.get_by_role("img")).to_have_count(0)
        use(page, "radio", "", "Space")
        use(page, "button", "Save and continue", "Enter")
        assert hear(page, "Saved") == ["Saved."]
        steps.append(step)
    expect(heading).to_be_focused()
    records = read_records(SqliteFile(server.database), "example")
    own = [each for each in records.ratings if each.rater.group == "screen_reader"]
    assert len(own) == sum(step.startswith("Item") for step in steps) >= 3
