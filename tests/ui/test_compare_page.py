import io
import re

import numpy as np
import pytest
from gradio_client import Client, handle_file
from PIL import Image
from playwright.sync_api import expect

import qacap
from qacap.database.sqlite_file import SqliteFile
from qacap.engine import Engine, Request
from qacap.evaluation.results import SHIPPED_RESULTS, read_results
from qacap.feedback.handover import HandOver
from qacap.models.trained import TrainedCaptioner
from qacap.photos.noise import KINDS
from qacap.photos.opening import open_photo, photo_hash
from qacap.ui.captioning.gallery import read_gallery, stored_comparisons
from qacap.ui.captioning.pairs import PAIRS
from qacap.ui.captioning.views import ChosenPhoto, ViewRequest
from qacap.ui.pages.results.headline import pair_headlines
from tests.support.compare_page import explain, save, show_example, upload, wait_for_captions

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True}


def choose_quietly(page, **choices):
    """Set controls without captioning the opening example under each, which takes seconds."""
    for name, value in choices.items():
        page.locator(f"#choices [name={name}]").evaluate("(to, value) => to.value = value", value)


def test_the_page_opens_on_a_case_with_its_answers_and_says_each_once(page, photos):
    gallery = read_gallery()
    case, photo = gallery.cases[0], ChosenPhoto.of(photos[gallery.cases[0].photo])
    stored = stored_comparisons()[
        ViewRequest(photo, case.noise.draw_for(photo.hash), "smolvlm").key
    ]
    captions = page.locator("#noisy .caption")
    expect(captions).to_have_text([each.caption.text for each in stored.answers])
    expect(captions.last).to_be_in_viewport(ratio=1)
    expect(page.locator(".told:visible, .word:visible")).to_have_count(0)
    assert page.evaluate("performance.getEntries().every(({name}) => !name.includes('/queue/'))")
    headlines = pair_headlines(read_results(SHIPPED_RESULTS), PAIRS["smolvlm"].models)
    assert "photos that blind people took" in headlines[0].answer
    expect(page.locator(".overall")).to_contain_text(headlines[0].answer)
    offered = page.locator("#noise-kind optgroup option").evaluate_all(
        "all => all.map(o => o.value)"
    )
    assert sorted(offered) == sorted(KINDS)

    show_example(page, "Cat", pair="aoanet")
    button = page.get_by_role("group", name="Typical cases").get_by_role("button").last
    button.click()
    wait_for_captions(page)
    last = gallery.cases[-1]
    expect(page.locator("#shown")).to_contain_text(f"{button.inner_text()}: {last.photo}")
    expect(page.get_by_label("Noise", exact=True)).to_have_value(last.noise.kind)


def test_the_whole_job(page, server, checked_pair, photos, tmp_path):
    file = tmp_path / "from my phone.heic"
    exif = Image.Exif()
    exif[0x0112] = 6
    photos["Cat"].rotate(90, expand=True).save(file, exif=exif.tobytes())
    photo, noisy = open_photo(file), qacap.add_noise(file, "cutout", 0.4, 5)
    expected = [row.caption for row in Engine(checked_pair).rows([Request(noisy)])]

    choose_quietly(page, kind="cutout", severity="0.4", seed="5")
    upload(page, file)
    # The first caption does not wait for the second, nor the second for the clean photo's.
    for count, busy in ((1, "noisy"), (2, "clean")):
        page.wait_for_function(
            f"""document.querySelectorAll('#noisy .caption').length === {count} &&
            document.querySelector('#{busy} .busy')""",
            timeout=300_000,
        )
    wait_for_captions(page)
    panel = page.get_by_role("region", name="Noisy photo")
    expect(panel.locator(".caption")).to_have_text([caption.text for caption in expected])
    expect(panel.locator(".confidence strong")).to_have_text(
        [f"{caption.confidence:.0%}" for caption in expected]
    )
    explain(page, "noisy")
    expect(panel.locator(".told q")).to_have_text([caption.message for caption in expected])
    words = [word for caption in expected for word in caption.words]
    expect(panel.locator(".word small")).to_have_text([f"{word.confidence:.0%}" for word in words])

    cat = next(word for word in expected[1].words if word.text.startswith("cat"))
    before = Image.open(io.BytesIO(panel.locator(".frame").screenshot()))
    panel.get_by_role("group", name="DualNet").get_by_role("radio", name=cat.text).first.check()
    expect(panel.locator(".looked")).to_contain_text("DualNet, “cat")
    after = Image.open(io.BytesIO(panel.locator(".frame").screenshot()))
    assert after.width / after.height == pytest.approx(photo.width / photo.height, rel=0.02)
    lit = np.subtract(
        *(np.asarray(each.convert("L").resize((8, 8)), float) for each in (after, before))
    )
    assert np.corrcoef(lit.ravel(), cat.attention.ravel())[0, 1] > 0.6

    page.get_by_role("radio", name="DualNet").last.check()
    page.get_by_role("checkbox", name="Baseline").check()
    page.get_by_label("Corrected caption").fill("A tabby cat.")
    page.get_by_label("Note").fill("<script>alert(1)</script> ${1 + 1} {{x}}")
    save(page, "Saved. The photo was not kept")

    (row,) = server.rows("judgements", photo_hash(photo))
    assert row["view_hash"] == photo_hash(noisy)
    assert (row["noise"], row["severity"], row["seed"]) == ("cutout", 0.4, 5)
    assert (row["preference"], row["harmful_a"], row["harmful_b"]) == ("b", 1, 0)
    assert row["corrected_caption"] == "A tabby cat."
    assert row["note"] == "<script>alert(1)</script> ${1 + 1} {{x}}"
    for side, captioner, caption in zip("ab", checked_pair, expected, strict=True):
        assert row[f"model_{side}_hash"] == captioner.fingerprint
        assert row[f"caption_{side}"] == caption.text
        assert row[f"confidence_{side}"] == pytest.approx(caption.confidence)
    assert server.rows("photos", photo_hash(photo)) == []
    served = page.request.get(f"{server.url}/gradio_api/file={server.database}")
    assert served.status == 403


def test_a_question_comes_from_a_link_outlasts_a_reload_and_is_judged(
    visit, server, photos, assert_accessible
):
    page, case = visit(server, "/?question=What+is+this%3F"), read_gallery().cases[0]
    wait_for_captions(page, "Answers ready")
    expect(page.locator(".asked q")).to_have_text("What is this?")
    box = page.get_by_label("Ask about this photo")
    box.fill("x" * 501)
    box.press("Enter")
    expect(box).to_have_accessible_description(re.compile("501 characters"))
    box.fill("Is it night?")
    page.reload()
    wait_for_captions(page, "Answers ready")
    expect(page.locator(".asked q")).to_have_text("Is it night?")
    expect(page.locator(".caption")).to_have_count(4)
    explain(page, "noisy").first.check()
    expect(page.locator("#noisy .heatmap")).not_to_have_css("background-image", "none")
    assert_accessible(page)
    page.get_by_role("radio", name="A tie").check()
    save(page, "All judgements of answers so far")
    rows = server.rows("judgements", photo_hash(photos[case.photo]))
    assert [row["preference"] for row in rows if row["question"] == "Is it night?"] == ["tie"]


def test_the_aoanet_pair_writes_what_those_models_write_and_can_be_judged(page, server, photos):
    show_example(page, "Astronaut", pair="aoanet")
    expect(page.locator("#about-pair")).to_contain_text("Trained only on Flickr8k")
    page.get_by_label("Noise", exact=True).select_option("rotate")
    wait_for_captions(page)
    severity = float(page.get_by_label("Severity").input_value())
    noisy = qacap.add_noise(photos["Astronaut"], "rotate", severity)
    expected = [TrainedCaptioner(model).caption(noisy).text for model in PAIRS["aoanet"].models]
    expect(page.locator("#noisy .caption")).to_have_text(expected)
    page.get_by_role("radio", name="AoANet DualNet").check()
    save(page, "Saved.")
    rows = server.rows("judgements", photo_hash(photos["Astronaut"]))
    (row,) = (each for each in rows if each["model_a"] == "aoanet")
    assert [row["model_b"], row["caption_a"], row["caption_b"]] == ["aoanet-dualnet", *expected]


def test_a_heatmap_stays_on_a_phones_screen_and_goes_with_its_word(visit, server):
    page = visit(server, **PHONE)
    show_example(page, "Medicine", read_gallery().noises[0].kind)
    expect(page.locator("#noisy .frame")).to_be_in_viewport()
    heatmap, word = page.locator("#clean .heatmap"), explain(page, "clean").last
    word.tap()
    expect(heatmap).to_be_in_viewport(ratio=0.99)
    expect(word).to_be_in_viewport()

    page.get_by_label("Noise", exact=True).select_option("none")
    wait_for_captions(page)
    expect(word).to_be_checked()
    expect(heatmap).not_to_have_css("background-image", "none")
    show_example(page, "Bleach")
    expect(word).to_be_visible()
    expect(page.locator("#clean input:checked")).to_have_count(0)
    expect(heatmap).to_have_css("background-image", "none")


def test_a_bad_upload_is_explained_on_a_phones_screen_and_clears_the_last_photo(
    visit, server, photos, tmp_path
):
    page = visit(server, **PHONE)
    photos["Cat"].save(tmp_path / "whole.jpg")
    cases = {
        (tmp_path / "whole.jpg").read_bytes()[:4000]: "truncated",
        b"hi": "not an image",
        b"": "empty",
    }
    for number, (content, cause) in enumerate(cases.items()):
        (tmp_path / f"{number}.jpg").write_bytes(content)
        # A key press, after which the page does not scroll to the captions of its own accord.
        page.get_by_role("button", name="Compare").press("Shift")
        upload(page, tmp_path / f"{number}.jpg")
        wait_for_captions(page, cause)
        expect(page.locator("#compare-status .error")).to_be_in_viewport(ratio=0.9)
        expect(page.locator(".caption, .judgement")).to_have_count(0)


def test_a_photo_can_be_pasted(visit, server):
    page = visit(server, permissions=["clipboard-write", "clipboard-read"])
    show_example(page, "Medicine", pair="aoanet")
    page.evaluate(
        """async () => {
            const canvas = new OffscreenCanvas(123, 45);
            canvas.getContext("2d").fillRect(0, 0, 60, 45);
            const png = await canvas.convertToBlob();
            await navigator.clipboard.write([new ClipboardItem({ "image/png": png })]);
        }"""
    )
    page.keyboard.press("ControlOrMeta+V")
    expect(page.get_by_alt_text("The clean photo")).to_have_js_property("naturalWidth", 123)
    wait_for_captions(page)


def test_a_photo_can_come_from_the_webcam(page):
    choose_quietly(page, pair="aoanet", kind="none")
    page.get_by_role("button", name="Use the camera").click()
    page.wait_for_function("document.querySelector('.camera video')?.currentTime > 0")
    page.get_by_role("button", name="Take the photo").click()
    expect(page.locator("#shown")).to_contain_text("camera.jpg")
    wait_for_captions(page)


def test_the_sweep_and_every_state_of_the_page_pass_axe(page, assert_accessible):
    assert_accessible(page)
    choose_quietly(page, pair="aoanet", kind="shake", severity="0.5")
    page.get_by_role("button", name="Medicine").press("Enter")
    wait_for_captions(page)
    explain(page, "noisy").nth(1).check()
    page.get_by_role("button", name="Run the noise sweep").click()
    expect(page.locator("#sweep-status")).to_contain_text("From no noise to severity 1")
    expect(page.get_by_role("rowheader")).to_have_text(
        ["No noise", "0", "0.25", "0.5", "0.75", "1"]
    )
    expect(page.locator("#sweep-chart .scatterlayer .point")).to_have_count(12)
    plotted = page.locator(".js-plotly-plot").evaluate("plot => plot.data.map(line => line.y)")
    tabled = page.locator("td strong").all_inner_texts()
    assert tabled == [f"{value:.0%}" for step in zip(*plotted, strict=True) for value in step]
    assert_accessible(page)

    # The sweep is of every severity, but of one noise.
    page.get_by_label("Severity").fill("1")
    wait_for_captions(page)
    expect(page.get_by_role("rowheader")).to_have_count(6)
    page.get_by_label("Noise", exact=True).select_option("none")
    expect(page.locator("#sweep-chart:visible, .sweep, #sweep-status p")).to_have_count(0)


def test_a_noise_with_no_severity_has_no_slider_and_its_sweep_agrees_with_its_card(page):
    show_example(page, "Rocket", "quarter-turn")
    expect(page.get_by_label("Severity")).to_be_disabled()
    page.get_by_role("button", name="Run the noise sweep").click()
    expect(page.locator("#sweep-status")).to_contain_text("From no noise to turned round")
    expect(page.locator(".sweep tr:last-child td")).to_contain_text(
        page.locator("#noisy .caption").all_inner_texts()
    )


def test_a_withheld_photo_goes_to_a_person_only_with_consent(page, server, tmp_path):
    Image.new("RGB", (50, 40), "white").save(tmp_path / "glare.png")
    choose_quietly(page, pair="aoanet", kind="none")
    upload(page, tmp_path / "glare.png")
    wait_for_captions(page)
    queue = HandOver(SqliteFile(server.database))
    before, send = len(queue.waiting()), page.get_by_role("button", name="Send to a person")
    send.click()
    page.get_by_label("I agree to share").check()
    assert len(queue.waiting()) == before
    send.click()
    link = page.get_by_role("link", name="Wait for the answer").get_attribute("href")
    assert "turn away from the light" in queue.find(link.removeprefix("ask/")).reason
    page.reload()
    expect(page.get_by_role("link", name="Photo 1 that you sent")).to_have_attribute(
        "href", f"{server.url}/{link}"
    )


def test_a_caption_that_says_to_check_with_a_person_offers_one(page):
    show_example(page, "Medicine")
    expect(page.locator("#clean .told").last).to_contain_text("Check with a person")
    expect(page.get_by_role("button", name="Send to a person")).to_be_visible()


def test_ten_visitors_at_once_each_get_their_own_answer_and_place(visit, server, photos, tmp_path):
    """Three have a browser. Seven use the route, which waits in the same line."""
    names = ["Cat", "Coffee", "Rocket", "Astronaut", "Bleach", "Coins", "Medicine"]
    files = [tmp_path / f"{name}.png" for name in names]
    for file in files:
        photos[file.stem].save(file)
    pages = {name: visit(server) for name in names[:3]}
    for seed, page in enumerate(pages.values()):
        choose_quietly(page, pair="aoanet", kind="crop", severity="0.7", seed=str(seed))
    client = Client(server.url, verbose=False, analytics_enabled=False)
    calls = [client.submit(handle_file(f), model="aoanet", api_name="/caption") for f in files]
    for name, page in pages.items():
        page.get_by_role("button", name=name, exact=True).dispatch_event("click")
    for page in pages.values():
        wait_for_captions(page)
    assert sum("ahead of you" in page.evaluate("heard.join()") for page in pages.values()) >= 2

    pair = list(map(TrainedCaptioner, PAIRS["aoanet"].models))
    for file, call in zip(files, calls, strict=True):
        assert call.result()["text"] == pair[0].caption(file).text
    for seed, (name, page) in enumerate(pages.items()):
        noisy = qacap.add_noise(photos[name], "crop", 0.7, seed)
        view = page.locator("#noisy [data-view]").get_attribute("data-view")
        assert view.startswith(photo_hash(noisy))
        expect(page.locator("#noisy .caption")).to_have_text([c.caption(noisy).text for c in pair])
