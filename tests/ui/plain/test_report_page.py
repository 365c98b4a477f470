import httpx
import pytest
from playwright.sync_api import expect

from qacap.caption import Caption
from qacap.study.snapshot import RaterAnswer
from tests.support.simulated_study import NAME, Person, Response, freeze_study, store

REPORT = f"/operator/studies/{NAME}"
SYSTEMS = ["<b>bold</b>", "R&D", "a_system_with_a_very_long_name_indeed"]
REASON = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def _study(site):
    captions = {name: Caption(f"Caption {n}.", n / 4) for n, name in enumerate(SYSTEMS)}
    records = freeze_study(site.database, "pairwise", [captions] * 12, ["none", "dark"])
    choices = ["a", "a", "b", "tie", "a"]
    votes = [
        Response(
            item,
            Person(f"{n}", flagged=n == 0),
            [RaterAnswer("preference", None, choices[(item.id + n * item.view.id) % 5])],
            swapped=n % 2 == 0,
        )
        for item in records.items
        for n in range(4)
    ]
    skip = Response(records.items[0], Person("skipper"), skip_reason=REASON)
    store(site.database, records.study, [*votes, skip])


@pytest.mark.usefixtures("_study")
def test_the_report_has_charts_with_findings_and_tables(site, open_page, assert_accessible):
    page = open_page(REPORT)
    assert_accessible(page)
    page.get_by_label("Secret").fill(site.secret)
    page.keyboard.press("Enter")
    charts = page.locator(".finding + .beside:has(table) svg")
    expect(charts).to_have_count(6)
    assert {*SYSTEMS[:2], "0%", "100%"} <= set(charts.first.locator("text").all_text_contents())
    with page.expect_download() as figure:
        page.get_by_role("button", name="PDF").first.click()
    assert figure.value.suggested_filename == "qacap-preference-win-rates.pdf"
    assert figure.value.path().read_bytes().startswith(b"%PDF")

    table = page.get_by_role("table", name="Preference: Win rates", exact=True)
    assert table.get_by_role("rowheader").all_inner_texts() == SYSTEMS
    expect(page.get_by_role("rowheader", name=REASON)).to_be_visible()
    page.get_by_text("A table or a figure for a paper").click()
    assert_accessible(page)
    page.get_by_role("checkbox", name="R&D").check()
    for button, suffix, name in (("LaTeX table", "tex", r"R\&D &"), ("as SVG", "svg", "R&amp;D")):
        with page.expect_download() as download:
            page.get_by_role("button", name=button).click()
        assert download.value.suggested_filename == f"{NAME}.{suffix}"
        content = download.value.path().read_text()
        assert (name in content, "indeed" in content) == (True, False)


@pytest.mark.usefixtures("_study")
def test_results_and_exports_need_the_secret(site):
    starts = {
        REPORT: b"<!doctype html>",
        f"{REPORT}/export.csv": b"\xef\xbb\xbfformat_version",
        f"{REPORT}/export.jsonl": b'{"format_version"',
        f"{REPORT}/export.tex": b"% qacap",
        f"{REPORT}/export.zip": b"PK",
        "/operator/compare-page/export.csv": b"\xef\xbb\xbfformat_version,blinded",
        "/operator/compare-page/export.zip": b"PK",
        "/operator/preview-page/export.csv": b"\xef\xbb\xbfformat_version,showing",
    }
    secret = {"Authorization": f"Bearer {site.secret}"}
    with httpx.Client(base_url=site.url, timeout=120) as client:
        for path, start in starts.items():
            assert client.get(path).status_code == 401
            assert client.get(path, headers=secret).raise_for_status().content.startswith(start)
        assert client.get("/operator/studies/typo/export.csv", headers=secret).status_code == 404
