import io
import re
import shutil
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.testclient import TestClient

import qacap
from qacap.evaluation.explorer import CaseQuery, find_explorable, select
from qacap.evaluation.results import SHIPPED_RESULTS, read_results
from qacap.photos.opening import photo_hash
from qacap.ui.pages.failures import page as failures
from qacap.ui.pages.operator.sign_in import Operator
from qacap.ui.pages.results import page as results_page
from qacap.ui.services import Services
from tests.support.compare_page import wait_for_captions

SECRET = "a secret for the tests"
SIGNED_IN = {"Authorization": f"Bearer {SECRET}"}
QUICK = ("confidence", "match", "reading")


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory, captioned_folder):
    folder = tmp_path_factory.mktemp("evaluated")
    shutil.copytree(captioned_folder, folder / "mini")
    models = {"<b>bold": lambda _: "A <i>cat</i> with a knife.", "silent": lambda _: ""}
    noises = {"noise": ["none", "dark"], "seed": 5}
    qacap.evaluate(models, folder / "mini", **noises, without=QUICK, output=folder / "out")
    return folder / "out"


def client_for(folder, database, headers=SIGNED_IN):
    own = {"results": read_results(folder), "results_folder": folder}
    services = Services(database, Operator(SECRET), **own)
    routes = [*services.operator.routes(), *failures.routes(services)]
    return TestClient(Starlette(routes=routes + results_page.routes(services)), headers=headers)


def first(html, pattern):
    return re.search(pattern, html)[1]


def test_words_are_marked_and_stay_text(evaluated, database):
    html = client_for(evaluated, database).get("/failures?word=knife%22%3E").text
    assert '<mark title="Invented object">knife.</mark>' in html
    assert ("<b>" in html, "<i>" in html, 'knife">' in html) == (False, False, False)
    assert "Photos 1 to 10 of 10" in html
    assert re.search(r"CIDEr-D [\d.]+\.\s+Invented objects: ", html)


def test_the_compare_link_gives_the_pixels_that_were_captioned(evaluated, database):
    client = client_for(evaluated, database)
    html = client.get("/failures?noise=dark+noise").text
    link = client.get(first(html, r'href="([^"]+/compare)"'), follow_redirects=False)
    choices = {k: v for k, (v,) in parse_qs(urlsplit(link.headers["location"]).fragment).items()}
    photo = Image.open(io.BytesIO(client.get(choices["photo"]).content))
    opened = qacap.add_noise(
        photo, choices["kind"], float(choices["severity"]), int(choices["seed"])
    )
    captioned = qacap.add_noise(evaluated.parent / "mini/val" / choices["name"], "dark", seed=5)
    assert photo_hash(opened) == photo_hash(captioned)
    assert client.get(choices["photo"].replace("/photo", "0000/thumbnail")).status_code == 404


def test_no_page_runs_the_noise_that_a_result_file_names(tmp_path, database, monkeypatch):
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (40, 30), "red").save(tmp_path / "photos/a.png")
    (code := tmp_path / "mine.py").write_text("def same(photo): return photo")
    asked = {"noise": f"py:{code}:same", "without": QUICK, "output": tmp_path / "out"}
    qacap.evaluate(lambda _: "A wall.", tmp_path / "photos", **asked)
    monkeypatch.setattr("qacap.photos.noise._loaded", {})
    code.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    client = client_for(tmp_path / "out", database)
    html = client.get("/failures?sort=name").text
    assert ("shown without its noise" in html, "/compare" in html) == (True, False)
    assert client.get(first(html, r'src="([^"]+/thumbnail)"')).status_code == 200
    assert client.get("/results").status_code == 200
    assert not (tmp_path / "ran").exists()


def test_the_operator_turns_a_selection_into_a_study(evaluated, database):
    client = client_for(evaluated, database)
    run = first(client.get("/failures").text, r'name="run" value="(\w+)"')
    form = {"run": run, "noise": "dark noise", "name": "worst", "size": "3", "protocol": "pairwise"}

    def post(headers=SIGNED_IN, **changed):
        address = "/operator/failures/study"
        return client.post(address, data=form | changed, headers=headers, follow_redirects=False)

    assert post(headers={"Authorization": ""}).status_code == 401
    assert "from the list" in post(protocol="../mine.toml").text
    assert post().status_code == 303
    assert "already a study" in post().text
    with database.reading() as db:
        views, texts = list(db["views"].rows), {e["text"] for e in db["captions"].rows}
    assert ([each["condition"] for each in views], texts) == (
        ["dark"] * 3,
        {"A <i>cat</i> with a knife.", ""},
    )


@pytest.mark.parametrize(("protocol", "systems"), [("thumb", 1), ("pairwise", 2)])
def test_a_study_of_one_systems_failures_has_another_only_to_compare_with(
    evaluated, database, protocol, systems
):
    client = client_for(evaluated, database)
    run = first(client.get("/failures", headers=SIGNED_IN).text, r'name="run" value="(\w+)"')
    form = {"run": run, "system": "<b>bold", "name": "one", "size": "2", "protocol": protocol}
    client.post("/operator/failures/study", data=form, headers=SIGNED_IN)
    with database.reading() as db:
        texts = {each["text"] for each in db["captions"].rows}
    assert ("A <i>cat</i> with a knife." in texts, len(texts)) == (True, systems)


def test_an_operators_own_results_and_photos_need_the_sign_in_that_a_link_gives(
    evaluated, database
):
    photo = first(client_for(evaluated, database).get("/failures").text, r'<img src="([^"]+)"')
    client = client_for(evaluated, database, headers={})
    addresses = ["/failures", photo, photo.replace("thumbnail", "photo"), "/results"]
    addresses += ["/results/0/tables/whole-captions.csv", "/results/0/curve/0"]
    assert {client.get(each).status_code for each in addresses} == {401}
    assert 'value="/failures?word=cat"' in client.get("/failures?word=cat").text
    assert client.get(Operator(SECRET[::-1]).sign_in_link("", "/results")).status_code == 401
    elsewhere = client.get(Operator(SECRET).sign_in_link("", "//a.example"), follow_redirects=False)
    assert elsewhere.headers["location"] == "/operator"
    assert client.get(Operator(SECRET).sign_in_link("", "/results")).url.path == "/results"
    assert client.get(photo).headers["content-type"] == "image/jpeg"
    assert client_for(SHIPPED_RESULTS, database, headers={}).get("/failures").status_code == 200


def test_every_table_of_the_results_page_downloads_as_evaluate_wrote_it(evaluated, database):
    client = client_for(evaluated, database)
    html = client.get("/results").text
    links = re.findall(r'href="(/results/0/tables/[^"]+)"', html)
    assert len(links) == 2 * html.count("<table>") > 4
    (tables,) = evaluated.glob("*.tables")
    for link in links:
        assert client.get(link).content == (tables / Path(link).name).read_bytes()


def test_each_result_links_to_its_own_photos_and_a_warning_follows_the_headline(
    evaluated, database, tmp_path
):
    for name, text in [("brief", "A cat."), ("wordy", "A cat is here. " * 9)]:
        models = {name: lambda _, text=text: text, "other": lambda _: "A cup."}
        qacap.evaluate(models, evaluated.parent / "mini", without=QUICK, output=tmp_path / name)
    html = client_for(tmp_path / "wordy", database).get("/results").text
    assert html.index("<h1>") < html.index("far longer") < html.index("<h2>")

    shutil.copytree(tmp_path / "wordy", tmp_path / "brief", dirs_exist_ok=True)
    client = client_for(tmp_path / "brief", database)
    links = re.findall(r'href="(/failures\?run=\w+)">[^:]+: (\w+)', client.get("/results").text)
    assert sorted(name for _, name in links) == ["brief", "wordy"]
    for link, name in links:
        assert f"<dt>{name}</dt>" in client.get(link, headers=SIGNED_IN).text


def test_results_without_references_or_without_rows_still_open(evaluated, database, tmp_path):
    noises = {"noise": "dark", "severity": [0, 1]}
    models = {"a": lambda _: "A cat.", "b": lambda _: "A cup."}
    qacap.evaluate(models, evaluated.parent / "mini/val", **noises, without=QUICK, output=tmp_path)
    client = client_for(tmp_path, database)
    for address in ("/results", "/results/0/curve/0", "/failures?sort=disagreement"):
        assert client.get(address).status_code == 200
    next(tmp_path.glob("*.rows.jsonl")).unlink()
    assert "no photos to explore" in client_for(tmp_path, database).get("/failures").text


def test_by_keyboard_from_the_example_to_the_compare_page(visit, server, use, assert_accessible):
    index = find_explorable(SHIPPED_RESULTS)[0].read_cases()
    case = select(index, CaseQuery(sort="loss"))[0].case
    page = visit(server, "/failures")
    use(page, "combobox", "Sort by", "End")
    use(page, "button", "Show photos", "Enter")
    expect(page.get_by_role("heading", name="by loss under noise")).to_be_focused()
    expect(page.get_by_role("heading", level=3).first).to_contain_text(case.image)
    page.wait_for_function("() => document.querySelector('.failure-photo img').naturalWidth")
    page.get_by_text("Turn this selection").click()
    assert_accessible(page)
    page.get_by_label("Study’s name").fill("my-study")
    page.reload()
    expect(page.get_by_role("textbox", name="Study’s name")).to_have_value("my-study")

    # Only the upload is wanted here, so the models are spared the captions.
    page.route("**/queue/join*", lambda route: None)
    with page.expect_response("**/gradio_api/upload"):
        use(page, "link", "Open on the compare page", "Enter")
    expect(page.get_by_label("Noise", exact=True)).to_have_value(case.noise.kind)
    expect(page.locator("[name=file_name]")).to_have_value(case.image)


def test_an_explorers_case_outlasts_a_reload_and_a_missing_photo_leaves_no_captions(visit, server):
    run = find_explorable(SHIPPED_RESULTS)[0].key
    link = (
        f"/#photo=/failures/{run}/0/photo&name=a.jpg&kind=dark&severity=0.4321&seed=1&pair=aoanet"
    )
    page = visit(server, link)
    wait_for_captions(page)
    page.get_by_label("Note").fill("Half typed")
    page.reload()
    wait_for_captions(page)
    expect(page.get_by_label("Severity")).to_have_value("0.4321")
    expect(page.get_by_label("Note")).to_have_value("Half typed")

    page.goto("/failures")
    page.goto(link.replace("/0/", "/99999/"))
    wait_for_captions(page, "a.jpg, could not be fetched")
    expect(page.locator(".caption")).to_have_count(0)


def test_a_chart_downloads_as_a_figure(visit, server):
    page = visit(server, "/results")
    for kind, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG")):
        with page.expect_download() as download:
            page.get_by_role("button", name=kind).first.click()
        assert Path(download.value.path()).read_bytes().startswith(start)
