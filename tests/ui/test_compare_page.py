import io
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from gradio_client import Client, handle_file
from PIL import Image
from playwright.sync_api import expect

import qacap
from qacap.database.sqlite_file import SqliteFile
from qacap.feedback.handover import HandOver
from qacap.models.trained import TrainedCaptioner
from qacap.photos.opening import open_photo, photo_hash
from qacap.pipeline import describe_checked
from qacap.ui.captioning.gallery import stored_comparisons
from qacap.ui.captioning.pairs import PAIRS
from qacap.ui.captioning.views import ChosenPhoto, ViewRequest


def upload(page, file):
    page.get_by_label("Your own photo").set_input_files(file)


def wait_for_captions(page):
    expect(page.locator("#compare-status [role=status]")).to_contain_text("Captions ready")


def show_example(page, name):
    page.get_by_label("Noise", exact=True).select_option("none")
    page.get_by_role("button", name=name, exact=True).click()
    wait_for_captions(page)


def save(page, said):
    page.get_by_role("button", name="Save judgement").click()
    expect(page.locator("#judgement-status [role=status]")).to_contain_text(said)


def test_the_whole_job(page, server, checked_pair, photos, tmp_path):
    file = tmp_path / "from my phone.heic"
    exif = Image.Exif()
    exif[0x0112] = 6
    photos["Cat"].rotate(90, expand=True).save(file, exif=exif.tobytes())
    photo, noisy = open_photo(file), qacap.add_noise(file, "cutout", 0.4, 5)
    (expected,) = describe_checked(checked_pair, [(noisy, [""])])

    page.get_by_label("Noise", exact=True).select_option("cutout")
    page.get_by_label("Severity").fill("0.4")
    page.get_by_label("Seed").fill("5")
    upload(page, file)
    # The clean photo's captions do not wait for the noisy one's.
    page.wait_for_function(
        "document.querySelector('#clean .caption') && document.querySelector('#noisy .busy')",
        timeout=300_000,
    )
    wait_for_captions(page)
    panel = page.get_by_role("region", name="Noisy photo")
    expect(panel.locator(".caption")).to_have_text([caption.text for caption in expected])
    expect(panel.locator(".confidence strong")).to_have_text(
        [f"{caption.confidence:.0%}" for caption in expected]
    )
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

    page.get_by_role("radio", name="DualNet:").check()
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


def test_the_aoanet_pair_can_be_chosen_and_judged(page, server, photos):
    show_example(page, "Astronaut")
    page.get_by_label("Note").fill("About the default pair")
    models = page.get_by_role("combobox", name="Models")
    models.select_option("aoanet")
    expect(page.locator("#about-pair")).to_contain_text("Trained only on Flickr8k")
    expect(page.get_by_role("radio", name="AoANet DualNet:")).to_be_visible()
    stored = stored_comparisons()[
        ViewRequest(ChosenPhoto.of(photos["Astronaut"]), None, "aoanet").key
    ]
    expect(page.locator("#clean .caption")).to_have_text([a.caption.text for a in stored.answers])
    expect(page.get_by_label("Note")).to_be_empty()
    page.get_by_role("radio", name="A tie").check()
    save(page, "Saved.")
    rows = server.rows("judgements", photo_hash(photos["Astronaut"]))
    assert [row["model_b"] for row in rows if row["model_a"] == "aoanet"] == ["aoanet-dualnet"]


def test_a_changed_answer_replaces_the_first_even_after_a_reload(page, visit, server, photos):
    coffee = photo_hash(photos["Coffee"])
    show_example(page, "Coffee")
    page.get_by_role("radio", name="A tie").check()
    page.get_by_label("Keep my photo").check()
    save(page, "The photo was kept")
    assert len(server.rows("photos", coffee)) == 1

    page.reload()
    show_example(page, "Coffee")
    page.get_by_role("radio", name="Both are bad").check()
    save(page, "in place of your earlier answer")
    assert [row["preference"] for row in server.rows("judgements", coffee)] == ["both_bad"]
    assert server.rows("photos", coffee) == []

    other = visit(server)
    show_example(other, "Coffee")
    other.get_by_role("radio", name="A tie").check()
    save(other, "Saved.")
    assert len(server.rows("judgements", coffee)) == 2


def test_answers_consent_and_heatmap_do_not_carry_over_to_new_captions(page):
    page.get_by_role("combobox", name="Models").select_option("aoanet")
    show_example(page, "Medicine")
    page.get_by_label("Keep my photo").check()
    page.get_by_label("Note").fill("About the clean photo")
    page.locator("#clean").get_by_role("radio").nth(1).check()
    page.get_by_label("Noise", exact=True).select_option("flip")
    expect(page.get_by_text("Which caption of the noisy photo")).to_be_visible()
    expect(page.get_by_label("Keep my photo")).not_to_be_checked()
    expect(page.get_by_label("Note")).to_be_empty()
    shown = page.locator("#clean .heatmap").evaluate("map => map.style.backgroundImage")
    assert bool(shown) == bool(page.locator("#clean input:checked").count())


def test_a_locked_database_is_reported_and_the_answer_stays(page, server):
    show_example(page, "Medicine")
    page.get_by_role("radio", name="A tie").check()
    page.get_by_label("Note").fill("Worth keeping")
    with closing(sqlite3.connect(server.database)) as lock:
        lock.execute("begin exclusive")
        save(page, "Not saved. The database is locked")
    expect(page.get_by_label("Note")).to_have_value("Worth keeping")
    save(page, "Saved.")


def test_a_bad_upload_is_explained_and_clears_the_last_photo(page, photos, tmp_path):
    status = page.locator("#compare-status")
    page.get_by_role("button", name="Compare").click()
    expect(status).to_contain_text("Choose a photo first")
    show_example(page, "Medicine")
    photos["Cat"].save(tmp_path / "whole.jpg")
    cases = {
        (tmp_path / "whole.jpg").read_bytes()[:4000]: "truncated",
        b"hi": "not an image",
        b"": "empty",
    }
    for number, (content, cause) in enumerate(cases.items()):
        (tmp_path / f"{number}.jpg").write_bytes(content)
        upload(page, tmp_path / f"{number}.jpg")
        expect(status).to_contain_text(cause)
        page.wait_for_timeout(1000)
        assert cause in status.inner_text()
        expect(page.get_by_role("button", name="Save judgement")).to_have_count(0)


def test_a_photo_can_be_pasted(visit, server):
    page = visit(server, permissions=["clipboard-write", "clipboard-read"])
    page.get_by_role("combobox", name="Models").select_option("aoanet")
    show_example(page, "Medicine")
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
    page.get_by_role("combobox", name="Models").select_option("aoanet")
    page.get_by_label("Noise", exact=True).select_option("none")
    page.get_by_role("button", name="Use the camera").click()
    page.wait_for_function("document.querySelector('#photo video')?.currentTime > 0")
    page.get_by_role("button", name="Take the photo").click()
    wait_for_captions(page)


def test_the_sweep_and_every_state_of_the_page_pass_axe(page, assert_accessible):
    page.get_by_role("combobox", name="Models").select_option("aoanet")
    expect(page.get_by_text("Pick an example")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Medicine").press("Enter")
    wait_for_captions(page)
    page.locator("#noisy").get_by_role("radio").nth(1).check()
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


def test_a_withheld_photo_goes_to_a_person_only_with_consent(page, server, tmp_path):
    Image.new("RGB", (50, 40), "white").save(tmp_path / "glare.png")
    page.get_by_role("combobox", name="Models").select_option("aoanet")
    upload(page, tmp_path / "glare.png")
    queue = HandOver(SqliteFile(server.database))
    before, send = len(queue.waiting()), page.get_by_role("button", name="Send to a person")
    send.click()
    page.get_by_label("I agree to share").check()
    assert len(queue.waiting()) == before
    send.click()
    link = page.get_by_role("link", name="Wait for the answer").get_attribute("href")
    assert "Too bright" in queue.find(link.removeprefix("ask/")).reason


def test_ten_visitors_at_once_each_get_their_own_answer_and_place(visit, server, photos, tmp_path):
    """Three have a browser. Seven use the route, which waits in the same line."""
    names = ["Cat", "Coffee", "Rocket", "Astronaut", "Bleach", "Coins", "Medicine"]
    files = [tmp_path / f"{name}.png" for name in names]
    for file in files:
        photos[file.stem].save(file)
    pages = {name: visit(server) for name in names[:3]}
    for seed, page in enumerate(pages.values()):
        page.get_by_role("combobox", name="Models").select_option("aoanet")
        page.get_by_label("Noise", exact=True).select_option("crop")
        page.get_by_label("Seed").fill(str(seed))
        page.get_by_label("Seed").blur()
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
        view = page.locator("form[data-view]").last.get_attribute("data-view")
        assert view.startswith(photo_hash(noisy))
        expect(page.locator("#noisy .caption")).to_have_text([c.caption(noisy).text for c in pair])
