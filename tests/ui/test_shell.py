"""Every page has the one header and the one stylesheet, whoever draws the rest of it."""

import httpx
import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from qacap.ui.shell.registry import PAGES

# A rater sees nothing but the task.
LINKED = [page for page in PAGES if page.label and page.folder != "rating"]


@pytest.mark.parametrize("linked", LINKED, ids=lambda page: page.folder)
def test_the_header_is_in_the_document_before_any_script_runs(server, linked):
    document = LexborHTMLParser(httpx.get(server.url + linked.address, timeout=60).text)
    links = [link.attrs["href"] for link in document.css("body > header nav a")]
    assert links == ["#content", *(page.address for page in PAGES if page.label)]
    assert document.css_first("header [aria-current]").text() == linked.label
    assert document.css_first("#content")
    assert not document.css("base")
    ours = [each.attrs["href"] for each in document.css("link[href^='/page-assets']")]
    assert ours == ["/page-assets/qacap.css"]


def test_gradio_adds_no_navigation_of_its_own(page):
    expect(page.get_by_role("navigation")).to_have_count(1)
    expect(page.get_by_role("banner").get_by_role("navigation")).to_be_visible()


def test_only_scripts_are_served_from_the_pages_folders(server):
    names = ("compare/sweep.js", "compare/sweep.py", "compare/sweep.html")
    statuses = [httpx.get(f"{server.url}/page-assets/{name}").status_code for name in names]
    assert statuses == [200, 404, 404]
