import csv
import re
import shutil
from statistics import fmean

import httpx
import pytest
from PIL import Image
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.testclient import TestClient

from qacap.errors import SettingError
from qacap.feedback.handover import HandOver
from qacap.study.creation import example
from qacap.study.creation.build import BuildStatus, save_status
from qacap.study.rating.session import RaterSession
from qacap.ui.pages.operator.sign_in import Operator, choose_secret
from qacap.ui.services import Services, plain_routes
from tests.support.raters import TIE, first_choices, rate_all


@pytest.fixture
def signed_in(site, open_page):
    def sign_in(path, **options):
        page = open_page(path, **options)
        page.get_by_label("Secret").fill(site.secret)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        return page

    return sign_in


@pytest.mark.parametrize("secret", ["the right secret, long enough", None])
def test_every_route_but_the_raters_and_askers_needs_the_secret(site, new_study, secret):
    routes = plain_routes(Services(site.database, Operator(secret), HandOver(site.database)))
    public = re.compile(
        "/study/|/preview|/safety|/results|/failures|/judgements|/loading|"
        "/page-assets|/page-plotly|/ask/|/operator/sign-in"
    )
    guarded = [route for route in routes if not public.match(route.path)]
    assert len(guarded) >= 10
    client, name = TestClient(Starlette(routes=routes)), new_study()
    for given in ("", "None", "the wrong secret, long enough"):
        assert client.post("/operator/sign-in", data={"secret": given}).status_code == 401
        headers = {"Authorization": f"Bearer {given}", "Cookie": f"qacap_operator={given}"}
        for route in guarded:
            path = route.path.format(name=name, id=1, at=1)
            assert client.request(min(route.methods), path, headers=headers).status_code == 401


def test_a_sign_in_works_only_from_our_pages_and_until_sign_out(site):
    with httpx.Client(base_url=site.url) as client:
        form = {"secret": site.secret, "then": "//elsewhere.invalid"}
        assert client.post("/operator/sign-in", data=form).headers["location"] == "/operator"
        assert client.get("/operator", headers={"Origin": site.url}).status_code == 200
        for headers in ({"Sec-Fetch-Site": "same-site"}, {"Origin": "http://127.0.0.1:1"}):
            assert client.get("/operator", headers=headers).status_code == 401
        client.post("/operator/sign-out")
        assert client.get("/operator").status_code == 401


def test_a_secret_is_made_up_only_on_the_operators_own_machine(monkeypatch):
    monkeypatch.delenv("QACAP_SECRET", raising=False)
    assert choose_secret("localhost", needed=False) != choose_secret("localhost", needed=False)
    assert choose_secret("0.0.0.0", needed=False) == (None, False)
    with pytest.raises(SettingError, match="Set QACAP_SECRET"):
        choose_secret("0.0.0.0", needed=True)
    monkeypatch.setenv("QACAP_SECRET", "short")
    assert choose_secret("localhost", needed=False) == ("short", False)
    with pytest.raises(SettingError, match="16 characters"):
        Operator("short")


def test_the_operator_creates_a_study_shares_it_and_erases_a_rater(
    site, signed_in, captions_table, assert_accessible
):
    page = signed_in("/operator/new")
    cat, coffee, rocket, coins = (
        example.FOLDER / "photos" / f"{name}.jpg" for name in ("cat", "coffee", "rocket", "coins")
    )
    page.get_by_label("Name", exact=True).fill("pilot")
    page.get_by_label("Photos", exact=True).set_input_files([cat, coffee])
    page.get_by_label("Tables of captions").set_input_files(captions_table)
    page.get_by_text("Noise, page context").click()
    page.get_by_label("Completion code").fill("DONE 1")
    page.get_by_role("checkbox", name="dark", exact=True).check()
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_role("alert")).to_contain_text(
        "completion code: a code has up to 40 letters"
    )
    expect(page.get_by_label("Completion code")).to_be_focused()
    page.get_by_label("Completion code").fill(
        "https://app.prolific.com/submissions/complete?cc=DONE1"
    )
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_role("alert")).to_have_text(
        "captions.csv, line 6: there is no photo rocket.jpg in uploaded photos."
    )
    assert_accessible(page)

    page.get_by_label("Photos", exact=True).set_input_files([cat, coffee, rocket, coins])
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_role("alert")).to_contain_text("no captions that were written under dark")
    page.get_by_role("checkbox", name="dark", exact=True).uncheck()
    page.get_by_role("button", name="Create").click()
    for news in (
        "pilot is ready, with warnings. Photos: 3",
        "left out: coins.jpg",
    ):
        expect(page.locator("#live")).to_contain_text(news)
    card = page.get_by_role("region", name="pilot", exact=True)
    study = site.records("pilot").study
    expect(card.get_by_role("link", name=f"{site.url}/study/pilot")).to_be_visible()
    assert study.settings.completion_code == "DONE1"

    card.get_by_role("link", name="Manage").click()
    RaterSession(site.database, study, "ann").join("sighted")
    page.reload()
    for button, left in [("Cancel", 1), ("Erase for good", 0)]:
        page.get_by_text("Erase a rater").click()
        page.get_by_label("Rater ID").fill("ann")
        page.get_by_role("button", name="Erase").click()
        expect(page.get_by_text("This cannot be undone")).to_be_in_viewport()
        page.get_by_text(button).click()
        expect(page.get_by_role("heading", name="Manage pilot")).to_be_visible()
        assert len(site.records("pilot").raters) == left
    expect(page.get_by_text("Erased the rater")).to_be_in_viewport()
    expect(page.get_by_text("Erased the rater")).to_be_focused()


def test_the_operator_manages_a_paid_study(site, new_study, signed_in, assert_accessible, tmp_path):
    name = new_study("--completion-code", "C1", "--raters-per-item", 1)
    study = site.records(name).study
    rate_all(site.database, study, "abc123", lambda _: TIE, from_prolific=True)
    page = signed_in(f"/operator/studies/{name}/manage")
    sighted = page.get_by_role("row", name="Sighted raters")

    def press(button, outcome):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#outcome")).to_contain_text(outcome)

    expect(page.get_by_role("row", name="Screen-reader users")).to_contain_text("0 of 3")
    expect(page.get_by_text("counted apart for sighted raters and")).to_be_visible()
    press(f"Exclude {study.rater_hash('abc123')}", "Excluded")
    expect(sighted).to_contain_text("0 of 3")
    assert_accessible(page)
    press("Include", "Included")
    expect(sighted).to_contain_text("3 of 3")
    for button, state in [("Pause", "paused"), ("Close", "closed"), ("Reopen", "open")]:
        press(button, f"is {state}")
    page.get_by_label("Raters for each item").fill("2")
    press("Change the quota", ": 2")

    with page.expect_download() as download:
        page.get_by_role("link", name="IDs to approve (1)").click()
    assert download.value.path().read_text() == "abc123\n"
    (tmp_path / "export.csv").write_text("Participant id,Status\nabc123,RETURNED\n")
    page.get_by_label("export of submissions").set_input_files(tmp_path / "export.csv")
    press("Read the export", "Places freed: 1")
    page.get_by_role("button", name="Delete the IDs").click()
    press("Delete for good", "Deleted 1")

    (tmp_path / "more.csv").write_text("image,system,caption\ncoins,Zephyr,A\ncoins,Quokka,B")
    page.get_by_text("Add photos", exact=True).click()
    page.get_by_label("Photos", exact=True).set_input_files(example.FOLDER / "photos" / "coins.jpg")
    page.get_by_label("Tables of captions").set_input_files(tmp_path / "more.csv")
    page.get_by_role("button", name="Add the photos").click()
    expect(page.locator("#live")).to_contain_text(f"{name} is ready. Photos: 4")


def test_a_table_that_excel_saved_leads_to_a_report_that_the_downloads_match(
    site, signed_in, tmp_path
):
    photos = [
        shutil.copy(example.FOLDER / "photos" / f"{name}.jpg", tmp_path / f"{number:012}.jpg")
        for number, name in [(9, "cat"), (25, "coins")]
    ]
    (tmp_path / "t.csv").write_text("image,system,caption\n9,x,X\n9,y,Y\n25,x,Same\n25,y,Same")
    page = signed_in("/operator/new")
    page.get_by_label("Name", exact=True).fill("excel")
    page.get_by_label("Photos", exact=True).set_input_files(photos)
    page.get_by_label("Tables of captions").set_input_files(tmp_path / "t.csv")
    page.get_by_role("button", name="Create").click()
    expect(page.locator("#live")).to_contain_text("excel is ready. Photos: 2")
    for rater, failed in [("ann", 0), ("bob", 0), ("cy", 1)]:
        rate_all(site.database, site.records("excel").study, rater, failed_checks=failed)
    page.get_by_role("link", name="Report and exports of excel").click()

    def download(name, role="link"):
        with page.expect_download() as started:
            page.get_by_role(role, name=name, exact=True).click()
        return started.value.path().read_text("utf-8-sig")

    rates = page.get_by_role("table", name="Preference: Win rates", exact=True)
    expect(rates.get_by_role("cell").first).to_contain_text("75.0%")
    rows = list(csv.DictReader(download("Download: CSV").splitlines()))
    points = [{"a": 1, "tie": 0.5}[row["q_preference"]] for row in rows]
    assert fmean(points, [float(row["weight"]) for row in rows]) == 0.75 != fmean(points)
    page.get_by_text("A table or a figure for a paper").click()
    assert "leaving out 1 who failed an attention check" in download("LaTeX table", "button")


def test_the_methods_of_a_study_without_photos_say_that_nobody_saw_one(site, new_study, signed_in):
    name = new_study("--protocol", "no-sight")
    rate_all(site.database, site.records(name).study, "ann", first_choices)
    report = signed_in(f"/operator/studies/{name}").get_by_role("main")
    expect(report).to_contain_text("were not shown the photo")
    expect(report).not_to_contain_text("saw the photo")


def test_a_creation_that_fails_or_is_cut_short_says_so(site, signed_in, tmp_path):
    (tmp_path / "t.csv").write_text("image,system,caption\na,x,A\na,y,B")
    (tmp_path / "a.jpg").write_bytes(b"not a photo")
    page = signed_in("/operator/new", java_script_enabled=False)
    page.get_by_label("Name", exact=True).fill("doomed")
    for code in ("A B", "AB"):
        page.get_by_label("Photos", exact=True).set_input_files(tmp_path / "a.jpg")
        page.get_by_label("Tables of captions").set_input_files(tmp_path / "t.csv")
        page.get_by_text("Noise, page context").click()
        page.get_by_label("Completion code").fill(code)
        expect(page.get_by_label("Name", exact=True)).to_have_value("doomed")
        page.get_by_role("button", name="Create").click()
    expect(page).to_have_url("/operator")
    while page.locator("[data-poll]").count():
        page.reload()
    expect(page.locator(".operator-failed")).to_contain_text("Error: doomed was not created.")

    site.kill()
    save_status(site.database, BuildStatus("slow", extends=False))
    site.start()
    expect(signed_in("/operator").locator(".operator-failed")).to_contain_text(
        "slow was not created. The server stopped"
    )


def test_the_form_cannot_name_a_file_on_the_server(site):
    photo = {"photos": ("cat.jpg", (example.FOLDER / "photos" / "cat.jpg").read_bytes())}
    form = {"name": "n", "protocol": str(example.FOLDER / "captions.csv"), "model": "aoanet"}
    secret = {"Authorization": f"Bearer {site.secret}"}
    reply = httpx.post(f"{site.url}/operator/new", data=form, files=photo, headers=secret)
    assert reply.status_code == 400
    assert "from the lists" in reply.text


def test_a_reviewer_answers_and_the_asker_hears_it(site, open_page, signed_in, assert_accessible):
    queue = HandOver(site.database)
    asker = open_page(f"/ask/{queue.ask(Image.new('RGB', (40, 30)), 'Too <dark>.')}")
    expect(asker.locator("#live")).to_contain_text("Waiting for a person")

    reviewer = signed_in("/operator/hand-over")
    expect(reviewer.get_by_role("img")).to_have_js_property("naturalWidth", 40)
    expect(reviewer.get_by_text("Too <dark>.")).to_be_visible()
    assert_accessible(reviewer)
    reviewer.get_by_label("What does photo").fill("Beans <400 g>.")
    reviewer.get_by_role("button", name="Send").click()
    expect(reviewer.get_by_role("img")).to_have_count(0)

    expect(asker.locator("#live")).to_contain_text("Beans <400 g>.")
    assert_accessible(asker)
    asker.get_by_role("button", name="Withdraw").click()
    expect(asker.locator("#notice")).to_have_text("Erased.")
    assert asker.reload().status == 404
