import re

import httpx
import pytest
from PIL import Image
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.testclient import TestClient

from qacap.errors import SettingError
from qacap.feedback.handover import HandOver
from qacap.study.creation import example
from qacap.study.rating.session import RaterSession
from qacap.ui.pages.operator.sign_in import Operator, choose_secret
from qacap.ui.plain_routes import plain_routes
from qacap.ui.services import Services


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
    public = re.compile("/study/|/preview|/page-assets|/page-plotly|/ask/|/operator/sign-in")
    guarded = [route for route in routes if not public.match(route.path)]
    assert len(guarded) >= 10
    client, name = TestClient(Starlette(routes=routes)), new_study()
    for given in ("", "None", "the wrong secret, long enough"):
        assert client.post("/operator/sign-in", data={"secret": given}).status_code == 401
        headers = {"Authorization": f"Bearer {given}", "Cookie": f"qacap_operator={given}"}
        for route in guarded:
            path = route.path.format(name=name, id=1)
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
    assert choose_secret(False, needed=False) != choose_secret(False, needed=False)
    assert choose_secret(True, needed=False) is None
    with pytest.raises(SettingError, match="Set QACAP_SECRET"):
        choose_secret(True, needed=True)
    monkeypatch.setenv("QACAP_SECRET", "short")
    with pytest.raises(SettingError, match="16 characters"):
        Operator(choose_secret(True, needed=False))


def test_the_operator_creates_a_study_shares_it_and_erases_a_rater(
    site, signed_in, captions_table, assert_accessible
):
    page = signed_in("/operator/new")
    cat, coffee, rocket = (
        example.FOLDER / "photos" / f"{name}.jpg" for name in ("cat", "coffee", "rocket")
    )
    page.get_by_label("Name", exact=True).fill("pilot")
    page.get_by_label("Photos", exact=True).set_input_files([cat, coffee])
    page.get_by_label("table of captions").set_input_files(captions_table)
    page.get_by_text("Noise, page context").click()
    page.get_by_label("Completion code").fill("DONE1")
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_role("alert")).to_have_text(
        "captions.csv, line 6: there is no photo rocket.jpg in uploaded photos."
    )
    assert_accessible(page)

    page.get_by_label("Photos", exact=True).set_input_files([cat, coffee, rocket])
    page.get_by_role("button", name="Create").click()
    expect(page.locator("#live")).to_contain_text("pilot is ready. Photos: 3")
    page.get_by_role("link", name="Reload the list").click()
    card, study = page.get_by_role("region", name="pilot"), site.records("pilot").study
    expect(card.get_by_role("link", name=f"{site.url}/study/pilot")).to_be_visible()
    assert study.settings.completion_code == "DONE1"

    RaterSession(site.database, study, "ann").join("sighted")
    card.get_by_text("Erase a rater").click()
    card.get_by_label("Rater ID").fill("ann")
    assert_accessible(page)
    card.get_by_role("button", name="Erase").click()
    expect(page.locator("#notice")).to_contain_text("Erased")
    assert site.records("pilot").raters == []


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
