from base64 import b64decode

from PIL import Image
from playwright.sync_api import expect

import qacap
from qacap.safety.calibration import find_calibration
from qacap.safety.policy import Policy
from qacap.ui.captioning.pairs import PAIRS
from qacap.ui.captioning.views import Views
from qacap.ui.captioning.worker import Worker
from qacap.ui.pages.safety.actions import SafetyActions, Trial


def test_a_long_run_says_how_far_it_is_and_an_early_report_says_what_it_lacks(photos):
    def report():
        (update,) = actions.report(trial, {})
        return b64decode(update["download"].partition("base64,")[2].partition('"')[0]).decode()

    actions, trial = SafetyActions(Views(Policy(), PAIRS), Worker()), Trial()
    updates = actions.choose(trial, {})
    assert any(f"5 of {len(photos)} described" in each.get("status", "") for each in updates)
    assert f"Unfinished: {len(photos) - 5} of them" in report()
    list(updates)
    assert "Unfinished" not in report()


def test_staff_try_thresholds_on_their_own_folder_and_save_a_report(
    page, photos, tmp_path, assert_accessible
):
    folder = tmp_path / "mine"
    folder.mkdir()
    # Resized, or the answer would be the gallery's, which another processor may have worded.
    photos["Astronaut"].resize((500, 500)).save(folder / "woman & flag.png")
    Image.new("RGB", (64, 48)).save(folder / "pocket.jpg")
    for name in ("broken.jpg", "notes.txt"):
        (folder / name).write_text("hello")
    expected = qacap.load("aoanet").caption(folder / "woman & flag.png")

    page.get_by_role("link", name="Safety").click()
    status = page.locator("#safety-status")
    expect(page.get_by_text("With nothing withheld")).to_be_visible()
    expect(page.locator(".js-plotly-plot")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("combobox", name="Model").select_option("aoanet")
    expect(status).to_contain_text("AoANet withholds below")
    page.get_by_label("choose a folder").set_input_files(folder)
    expect(status).to_contain_text("1 could not be read")
    expect(page.get_by_text("broken.jpg: The file is not an image")).to_be_visible()
    card = page.get_by_role("listitem").filter(has_text="woman & flag.png")
    expect(card).to_contain_text(expected.message)

    page.get_by_label("Show without a hedge").fill("0")
    expect(status).to_contain_text("1 shown, 0 hedged, 1 withheld")
    page.get_by_label("Withhold below").fill("100")
    expect(status).to_contain_text("0 shown, 0 hedged, 2 withheld")
    page.get_by_label("tolerated error rate").fill("100")
    expect(status).to_contain_text("1 shown, 0 hedged, 1 withheld")
    rights = [right for _, right in find_calibration("aoanet").held_out]
    curve = page.locator(".js-plotly-plot").evaluate("plot => plot.data[0].y")
    assert curve[-1] == rights.count(False) / len(rights)
    card.get_by_role("checkbox").check()
    own = page.get_by_role("table", name="Your photos")
    expect(own.get_by_role("row", name="Shown")).to_contain_text("1 (100%)")
    expect(card.get_by_role("checkbox")).to_be_checked()
    assert_accessible(page)

    for with_photos in (False, True):
        page.get_by_label("small copies").set_checked(with_photos)
        with page.expect_download() as download:
            page.get_by_role("button", name="Save the report").click()
        report = download.value.path().read_text("utf-8")
        assert ("data:image" in report) == with_photos
    for text in ("woman &amp; flag.png", expected.text, "Marked wrong.", "not a medical device"):
        assert text in report
