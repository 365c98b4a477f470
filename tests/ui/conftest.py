import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from sqlite_utils import Database

from tests.support.ports import free_port

expect.set_options(timeout=int(os.environ.get("QACAP_TEST_WAIT_MS", 180_000)))

APP = Path(__file__).parents[2] / "app.py"
SECRET = "a secret for the tests"
# Every rule up to WCAG 2.2 AA, some of which axe leaves off unless asked, and its best practices.
RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
# 320 pixels is a 1,280-pixel window at 400% zoom.
LOOKS = [("dark", "none", 320), ("light", "active", 1280), ("light", "none", 1280)]
# Keeps what a screen reader would be given: each new text of a live region that is not hidden.
LISTEN = """window.heard = [];
const last = new WeakMap();
const spoken = (node) => node.nodeType === Node.TEXT_NODE ? node.data
    : node.ariaHidden === "true" ? "" : [...node.childNodes].map(spoken).join("");
new MutationObserver(() => {
    for (const region of document.querySelectorAll("[role=status], [role=alert]")) {
        const text = spoken(region).replace(/\\s+/g, " ").trim();
        if (text && text !== last.get(region)) heard.push(text);
        last.set(region, text);
    }
}).observe(document, { subtree: true, childList: true, characterData: true });"""


@dataclass
class Server:
    url: str
    database: Path
    uploads: Path
    process: subprocess.Popen
    log: Path

    def rows(self, table, photo_hash):
        column = "hash" if table == "photos" else "photo_hash"
        with Database(self.database) as db:
            return list(db[table].rows_where(f"{column} = ?", [photo_hash]))


@contextmanager
def running_app(folder, *arguments, command=(sys.executable, APP), port=None, **variables):
    port = port or free_port()
    own = {"GRADIO_TEMP_DIR": str(folder / "uploads"), "GRADIO_SERVER_PORT": str(port)}
    log = folder / f"{port}.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [*command, *arguments], cwd=folder, env=os.environ | own | variables, stderr=errors
        ) as process,
    ):
        try:
            while "qacap is at" not in log.read_text():
                assert process.poll() is None, log.read_text()
                time.sleep(0.2)
            database = folder / "annotations" / "judgements.db"
            yield Server(f"http://127.0.0.1:{port}", database, folder / "uploads", process, log)
        finally:
            process.kill()


@pytest.fixture(scope="session")
def start_app():
    return running_app


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with running_app(folder, "--hand-over", QACAP_SECRET=SECRET) as started:
        yield started
    assert "Traceback" not in started.log.read_text()


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"),
            args=["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"],
        )


@pytest.fixture
def visit(browser):
    """Opens a page as a new visitor. No script may fail, and no request may leave the server."""
    contexts, faults = [], []

    def _visit(server, path="/", **options):
        def stop(route):
            faults.append(route.request.url)
            route.abort()

        context = browser.new_context(base_url=server.url, reduced_motion="reduce", **options)
        contexts.append(context)
        context.route(re.compile(f"^(?!{re.escape(server.url)}/)http"), stop)
        context.on("weberror", lambda failure: faults.append(failure.error))
        context.add_init_script(LISTEN)
        page = context.new_page()
        page.goto(path)
        expect(page.get_by_role("heading", level=1)).to_be_visible()
        return page

    yield _visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(visit, server):
    return visit(server)


@pytest.fixture
def assert_accessible():
    def check(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(Axe().axe_script)
        for scheme, forced, width in LOOKS:
            page.emulate_media(color_scheme=scheme, forced_colors=forced)
            page.set_viewport_size({"width": width, "height": 720})
            page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
            # Gradio fades from one theme to the other.
            page.wait_for_function(
                """() => !document.getAnimations().some((each) => each instanceof CSSTransition) &&
                (!window.gradio_config || document.body.matches(".dark") ===
                    matchMedia("(prefers-color-scheme: dark)").matches)"""
            )
            violations = page.evaluate(
                "async (options) => (await axe.run(options)).violations",
                {"runOnly": RULES, "resultTypes": ["violations"]},
            )
            found = [(each["id"], each["nodes"][0]["html"]) for each in violations]
            assert found == [], (scheme, forced, violations[0]["nodes"][0]["failureSummary"])

    return check


@pytest.fixture
def use():
    """Tabs to a control that is found by role and name, checks that its focus shows, and types."""

    def _use(page, role, name, *keys):
        control = page.get_by_role(role, name=name).first
        expect(control).to_be_visible()
        for _ in range(80):
            if control.evaluate("control => control.matches(':focus-within')"):
                break
            page.keyboard.press("Tab")
        else:
            pytest.fail(f"Tab does not reach the {role} {name}")
        assert page.evaluate(
            """[document.activeElement, document.activeElement.parentElement]
            .map((each) => getComputedStyle(each))
            .some((css) => css.outlineStyle !== "none" && parseFloat(css.outlineWidth) >= 2)"""
        )
        for key in keys:
            page.keyboard.press(key)

    return _use
