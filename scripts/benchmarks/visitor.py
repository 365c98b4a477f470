"""A visitor to `qacap serve`: in Chromium on Gradio pages, and by plain requests on the rest."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
from playwright.sync_api import expect, sync_playwright

from tests.support.ports import free_port

_PATIENCE = 300  # seconds
_WAIT_FOR = """async ([selector, seconds]) => {
    const end = performance.now() + 1000 * seconds;
    while (!document.querySelector(selector)) {
        if (performance.now() > end) throw new Error(`No ${selector}`);
        await new Promise((wake) => setTimeout(wake, 10));
    }
}"""
_SHOWN = "(selector) => document.querySelector(selector)?.dataset.view"
_TIME_CLICK = """async (word) => {
    const part = word.closest(".view"), before = part.textContent, start = performance.now();
    word.click();
    do await new Promise(requestAnimationFrame);
    while (part.textContent === before && performance.now() - start < 10000);
    return (performance.now() - start) / 1000;
}"""


class Visitor(ExitStack):
    first_caption_seconds: float

    def __init__(self) -> None:
        super().__init__()
        self._port = free_port()
        self._url = f"http://127.0.0.1:{self._port}"
        self._client = httpx.Client(
            base_url=self._url,
            headers={"accept": "text/html"},
            timeout=_PATIENCE,
            follow_redirects=True,
            trust_env=False,
        )
        chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
        browser = self.enter_context(sync_playwright()).chromium.launch(executable_path=chromium)
        self._page = browser.new_page()
        self._page.set_default_timeout(1000 * _PATIENCE)
        expect.set_options(timeout=1000 * _PATIENCE)

    def start(self) -> None:
        command = [sys.executable, "-m", "qacap", "serve", f"--port={self._port}", "--db=pages.db"]
        server = self.enter_context(subprocess.Popen(command))
        self.callback(server.terminate)
        while not self._is_up():
            if server.poll() is not None:
                raise RuntimeError("qacap serve did not start.")
            time.sleep(0.1)
        self._page.goto(self._url, wait_until="commit")
        expect(self._page.get_by_role("button", name="Medicine")).to_be_visible()
        self._page.get_by_label("Noise", exact=True).select_option("none")

    def get(self, path: str) -> str:
        return self._client.get(path).raise_for_status().text

    def upload(self, photos: Sequence[Path], panel: str = "#clean") -> float:
        """Seconds until the whole answers are on the screen."""
        first = whole = 0.0
        for photo in photos:
            shown = self._page.evaluate(_SHOWN, f"{panel} .view")
            other = f'{panel} .view:not([data-view="{shown or "-"}"])'
            start = time.perf_counter()
            self._page.locator("#photo-file").set_input_files(photo)
            self._page.evaluate(_WAIT_FOR, [f"{other} :is(.caption, .verdict)", _PATIENCE])
            first += time.perf_counter() - start
            self._page.evaluate(_WAIT_FOR, [f'{other}:not([data-view=""])', _PATIENCE])
            whole += time.perf_counter() - start
        self.first_caption_seconds = first
        return whole

    def heatmap(self) -> float:
        self._page.locator("#clean .explanation summary").click()
        return float(self._page.locator("#clean input[type=radio]").nth(1).evaluate(_TIME_CLICK))

    def alt_text(self, photo: Path, context: str) -> float:
        self._page.goto(f"{self._url}/alt-text")
        self._page.get_by_label("Caption or nearby text").fill(context)
        return self.upload([photo], "#view")

    def preview(self, photo: Path, question: str = "") -> None:
        if question:
            self._must_take_questions()
        files = {"photo": (photo.name, photo.read_bytes())}
        told = self._client.post("/preview", data={"question": question}, files=files)
        self._told_at = told.raise_for_status().url.path

    def follow_up(self, question: str) -> None:
        self._must_take_questions()
        asked = self._client.post(f"{self._told_at}/question", data={"question": question})
        asked.raise_for_status()

    def _must_take_questions(self) -> None:
        if 'name="question"' not in self.get("/preview"):
            raise NotImplementedError

    def _is_up(self) -> bool:
        with suppress(httpx.TransportError):
            return self._client.get("/preview").is_success
        return False
