import os
import shutil
import socket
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

expect.set_options(timeout=180_000)


@dataclass
class Server:
    url: str
    database: Path
    uploads: Path
    process: subprocess.Popen

    def rows(self, table, photo_hash):
        column = "hash" if table == "photos" else "photo_hash"
        with Database(self.database) as db:
            return list(db[table].rows_where(f"{column} = ?", [photo_hash]))


@contextmanager
def running_app(folder):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, Path(__file__).parents[2] / "app.py", "--port", str(port)]
    environment = os.environ | {"GRADIO_TEMP_DIR": str(folder / "uploads")}
    with subprocess.Popen(command, cwd=folder, env=environment) as process:
        try:
            while not is_listening(port):
                assert process.poll() is None
                time.sleep(0.2)
            database = folder / "annotations" / "judgements.db"
            yield Server(f"http://127.0.0.1:{port}", database, folder / "uploads", process)
        finally:
            process.kill()


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("server")) as started:
        yield started


@pytest.fixture
def own_server(tmp_path):
    with running_app(tmp_path) as started:
        yield started


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"),
            args=["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"],
        )


@pytest.fixture
def visit(browser):
    """Opens the app as a new visitor. No script may fail, and no request may leave the server."""
    contexts, faults = [], []

    def _visit(server, **options):
        def keep_local(route):
            if route.request.url.startswith(server.url):
                return route.continue_()
            faults.append(route.request.url)
            return route.abort()

        contexts.append(browser.new_context(reduced_motion="reduce", **options))
        contexts[-1].route("http*://**/*", keep_local)
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.goto(server.url)
        expect(page.get_by_role("button", name="Medicine")).to_be_visible()
        return page

    yield _visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def assert_accessible():
    def check(page):
        violations = Axe().run(page, options={}).response["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    return check


@pytest.fixture
def page(visit, server):
    return visit(server)
