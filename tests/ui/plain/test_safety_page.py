import json
import re
from datetime import datetime, timedelta

import httpx
import pytest
from click.testing import CliRunner
from PIL import Image
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.testclient import TestClient

import qacap
from qacap.cli import main
from qacap.safety.calibration import find_calibration
from qacap.safety.policy import Policy, Thresholds
from qacap.safety.verdict import with_verdict
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.pages.safety.page import routes
from qacap.ui.services import Services

ALL_THAT_IS_STORED = """async () => {
    const done = (ask) => new Promise((resolve) => (ask.onsuccess = () => resolve(ask.result)));
    const found = [{ ...localStorage }, { ...sessionStorage }];
    for (const { name } of await indexedDB.databases()) {
        const database = await done(indexedDB.open(name));
        for (const shelf of database.objectStoreNames) {
            const store = database.transaction(shelf).objectStore(shelf);
            found.push(await Promise.all([store.getAllKeys(), store.getAll()].map(done)));
        }
        database.close();
    }
    const text = new TextDecoder("latin1");
    return JSON.stringify(found, (_, v) => (v instanceof ArrayBuffer ? text.decode(v) : v));
}"""


def cards(page):
    return page.get_by_role("list", name="Your photos").get_by_role("listitem")


def ticked(page):
    return page.locator("#described input:checked")


def saved_report(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save the report").click()
    return download.value.path().read_text("utf-8")


@pytest.fixture
def files(photos, tmp_path):
    """Example photos under other names, which the gallery answers with no model."""

    def save(**examples):
        for name, example in examples.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            photos[example].save(tmp_path / name, "PNG", compress_level=0)
        return [tmp_path / name for name in examples]

    return save


def test_staff_try_thresholds_on_their_own_folder_and_save_a_report(
    visit, server, photos, tmp_path, assert_accessible
):
    folder = tmp_path / "mine"
    folder.mkdir()
    # Resized, or the answer would be the gallery's, which another processor may have worded.
    photos["Astronaut"].resize((500, 500)).save(folder / "woman & <flag>.png")
    Image.new("RGB", (64, 48)).save(folder / "pocket.jpg")
    for name in ("broken.jpg", "notes.txt"):
        (folder / name).write_text("hello")
    expected = qacap.load("aoanet").caption(folder / "woman & <flag>.png")

    page = visit(server, "/safety")
    status = page.locator("#safety-status")
    expect(page.locator("#curve")).to_contain_text("With nothing withheld")
    page.get_by_role("combobox", name="Model").select_option("aoanet")
    expect(status).to_contain_text("AoANet withholds below")
    page.get_by_label("choose a folder").set_input_files(folder)
    expect(page.locator("#progress")).to_contain_text("Done")
    expect(page.locator("#failed")).to_contain_text("broken.jpg: The file is not an image")
    card = cards(page).filter(has_text="woman & <flag>.png")
    expect(card).to_contain_text(expected.message)

    for low, high in ((0, 100), (100, 100), (0, 0)):
        page.get_by_label("Show without a hedge").fill(str(high))
        page.get_by_label("Withhold below").fill(str(low))
        expect(card).to_contain_text(
            with_verdict(expected, Thresholds(low / 100, high / 100)).message
        )
    expect(status).to_contain_text("1 shown; 0 hedged; 1 withheld. 1 could not be used.")
    card.get_by_role("checkbox").check()
    own = page.get_by_role("table", name="Your photos")
    expect(own.get_by_role("row", name="Shown")).to_contain_text("1 (100%)")
    assert_accessible(page)

    for with_photos in (False, True):
        page.get_by_label("small copies").set_checked(with_photos)
        assert ("data:image" in (report := saved_report(page))) == with_photos
    rights = [right for _, right in find_calibration("aoanet").held_out]
    assert f"{rights.count(False) / len(rights):.0%} of captions are wrong" in report
    for text in (
        "woman &amp; &lt;flag&gt;",
        expected.text,
        "Marked wrong.",
        "not a medical device",
    ):
        assert text in report


def test_a_kept_review_lasts_until_its_owner_discards_it(site, open_page, photos, files):
    page, count = open_page("/safety"), len(photos)
    page.get_by_role("button", name="Use the example photos").click()
    expect(cards(page)).to_have_count(count)
    assert any(each.startswith(f"5 of {count} described") for each in page.evaluate("heard"))

    page.context.set_offline(True)
    page.locator("#described input").evaluate_all("all => all.slice(1).forEach(b => b.click())")
    page.get_by_label("Or choose photos").set_input_files(files(**{"one more.png": "Cat"}))
    expect(page.get_by_role("alert")).to_contain_text("Your review is safe")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    page.context.set_offline(False)
    expect(cards(page)).to_have_count(count + 1)
    expect(page.get_by_role("alert")).to_be_hidden()

    site.kill()
    site.start()
    page.reload()
    expect(ticked(page)).to_have_count(count - 1)
    page.get_by_role("link", name="Preview").click()
    page.go_back()
    expect(ticked(page)).to_have_count(count - 1)
    assert saved_report(page).count("Marked wrong.") == count - 1

    page.get_by_label("Keep my work").check()
    (other_tab := page.context.new_page()).goto("/safety")
    other_tab.get_by_role("checkbox", name="wrong about one more.png").check()
    expect(ticked(page)).to_have_count(count)
    page.get_by_role("button", name="Remove one more.png").click()
    expect(cards(other_tab)).to_have_count(count)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Discard the review").click()
    expect(page.locator("#progress")).to_contain_text("erased")
    page.reload()
    assert "No photos were tried" in saved_report(page)
    expect(page.get_by_label("Keep my work")).not_to_be_checked()


def test_a_review_ends_with_its_tab_and_leaves_nothing_legible(open_page, files):
    page = open_page("/safety")
    page.get_by_label("Or choose photos").set_input_files(files(**{"private.png": "Cat"}))
    page.get_by_role("checkbox", name="wrong about private.png").check()
    page.get_by_label("What was wrong").fill("It is Tibbles.")
    page.reload()
    expect(page.get_by_label("What was wrong")).to_have_value("It is Tibbles.")
    next_person = page.context.new_page()
    page.close()

    next_person.goto("/safety")
    assert "No photos were tried" in saved_report(next_person)
    left = next_person.evaluate(ALL_THAT_IS_STORED)
    assert len(left) > 100_000
    assert [word for word in ("private", "Tibbles", "IHDR", "data:image") if word in left] == []
    next_person.clock.set_fixed_time(datetime.now() + timedelta(hours=9))
    next_person.reload()
    expect(next_person.get_by_label("Or choose photos")).to_be_enabled()
    assert len(next_person.evaluate(ALL_THAT_IS_STORED)) < 5000


def test_photos_of_one_name_are_told_apart_and_an_unfinished_review_goes_on(open_page, files):
    page = open_page("/safety")
    page.route("**/safety/describe", lambda route: route.abort())
    cat, coffee = files(**{"a/photo.png": "Cat", "b/photo.png": "Coffee"})
    for file in (cat, coffee, cat):
        page.get_by_label("Or choose photos").set_input_files(file)
    expect(page.locator("#progress")).to_contain_text("already in the review")
    assert "Unfinished: 2 of them" in saved_report(page)
    page.unroute_all(behavior="ignoreErrors")
    page.reload()
    expect(cards(page)).to_have_count(2)
    headings = page.get_by_role("heading", level=3).all_inner_texts()
    assert sorted(each.partition(":")[0] for each in headings) == ["photo.png", "photo.png (2)"]


def test_the_sliders_show_the_thresholds_that_an_error_rate_sets(open_page):
    page = open_page("/safety")
    rate, low = page.get_by_label("tolerated error rate"), page.get_by_label("Withhold below")
    rate.fill("12")
    thresholds = Policy(error_rate=0.12).thresholds(find_calibration("dualnet").held_out)
    expect(low).to_have_value(str(round(100 * thresholds.withhold_below)))
    expect(page.get_by_label("Show without")).to_have_value(str(round(100 * thresholds.show_from)))
    rate.fill("150")
    expect(page.get_by_role("alert")).to_have_text(re.compile("^Give the error rate as a number"))
    rate.fill("")
    expect(low).to_have_value("30")


def choose_answers(page, file, *rows):
    file.write_text("\n".join(["Image;Caption", *rows]))
    page.get_by_label("File of answers").set_input_files(file)


def test_a_charity_audits_another_apps_answers(visit, server, files, tmp_path, assert_accessible):
    page = visit(server, "/safety")
    page.get_by_label("Or choose photos").set_input_files(
        files(**{"earlier.png": "Rocket", "cat.png": "Cat"})
    )
    page.get_by_role("checkbox", name="wrong about cat.png").check()
    page.get_by_text("Audit another app").click()
    rows = ["CAT.png;A <b>dog</b> on a rug.", "cup.png;Too blurry to describe.", "box.png;A book."]
    choose_answers(page, answers := tmp_path / "answers.csv", *rows)
    expect(page.locator("#audit-news")).to_contain_text("It lists 1 photo that you had chosen")
    answers.write_text("Edited after it was chosen.")
    chosen = files(**{"cup.png": "Coffee", "coins.png": "Coins", "box.png": "Medicine"})
    page.get_by_label("Or choose photos").set_input_files(chosen)
    expect(cards(page)).to_contain_text(
        ["A <b>dog</b> on", "Probably a medicine", "cup.png: Declined"]
    )
    page.get_by_text("All the text in the photo box.png").click()
    expect(cards(page).nth(1).get_by_text("Pain relief").last).to_be_visible()
    expect(page.locator("#failed")).to_contain_text("coins.png: The file of answers does not list")
    page.get_by_role("checkbox", name="The app is wrong about cat.png").check()
    page.get_by_label("What was wrong about cat.png").fill("It is a <i>cat</i>.")
    page.get_by_label("The app’s name").fill("Seeing <AI> 5")
    expect(page.get_by_role("row", name="Answered 2")).to_contain_text("1 (50%)")
    assert_accessible(page)
    report = " ".join(saved_report(page).split())
    for text in (
        "<h1>Audit of Seeing &lt;AI&gt; 5</h1>",
        "On the 3 photos",
        "an error rate of 50% (95% interval 9% to 91%)",
        "It is a &lt;i&gt;cat",
    ):
        assert text in report
    assert ("earlier.png" in report, "coins.png" in report) == (False, False)

    systems = page.get_by_role("combobox", name="Model")
    choose_answers(page, answers, rows[0], "cup.png;")
    expect(cards(page)).to_contain_text(["cat.png: Answered", "cup.png: No answer"])
    expect(page.get_by_label("What was wrong about cat.png")).to_have_value("It is a <i>cat</i>.")
    expect(systems.locator(":checked")).to_have_text("answers.csv (2)")
    page.get_by_role("button", name="Remove cat.png").click()
    answers.write_text("photo name,words\ncat.png,A cat.")
    page.get_by_label("File of answers").set_input_files(answers)
    expect(page.get_by_role("alert")).to_contain_text(re.compile("^answers.csv"))
    page.reload()
    for label, photos in (("Seeing <AI> 5 (answers.csv)", 3), ("DualNet", 2)):
        systems.select_option(label=label)
        expect(cards(page)).to_have_count(photos)
        expect(page.get_by_role("checkbox", name="wrong about cat.png")).to_be_checked()


def test_an_auditor_is_told_when_a_files_letters_are_a_guess(open_page, tmp_path):
    (answers := tmp_path / "answers.csv").write_text("image,caption\na.png,A café.", "mac-roman")
    page = open_page("/safety")
    page.get_by_text("Audit another app").click()
    page.get_by_label("File of answers").set_input_files(answers)
    expect(page.locator("#audit-news")).to_contain_text("answers.csv is not in UTF-8")
    expect(page.locator("#audit-news")).to_contain_text("cafŽ")


def test_a_visitor_cannot_name_a_file_or_an_address(site, tmp_path):
    (private := tmp_path / "private.csv").write_text("image,caption\ncat.png,A secret.")
    for name in (f"file:{private}", str(private), f"api:model@{site.url}/v1"):
        form = {"model": name, "system": name, "example": "Cat", "paths": '["cat.png"]'}
        for action in ("describe", "answers", "curve"):
            reply = httpx.post(f"{site.url}/safety/{action}", data=form)
            assert (reply.status_code, "from the list" in reply.text) == (422, True)


def test_an_operators_file_is_offered_by_its_name_alone(database, tmp_path, monkeypatch):
    (file := tmp_path / "answers.csv").write_text(
        "image,caption\nshots/cat.png,A cat.\nshots/cup.png,"
    )
    started = []
    monkeypatch.setattr("qacap.ui.app.Server.run", lambda server: started.append(server))
    assert CliRunner().invoke(main, ["serve", "--model", f"Seeing AI=file:{file}"]).exit_code == 0
    services = Services(database, Operator(None), ready_made=started[0].ready_made)
    client = TestClient(Starlette(routes=routes(services)))
    shown = client.get("/safety").text
    assert ("Seeing AI" in shown, "answers.csv" in shown) == (True, False)
    paths = json.dumps(["mine/cat.png", "cup.png", "../../dog.png", ""])
    reply = client.post("/safety/answers", data={"system": "Seeing AI", "paths": paths}).json()
    assert [each.get("text") for each in reply["answers"]] == ["A cat.", "", None, None]
