"""The benchmark's figures for the real commands: the page in Chromium, and peak memory."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import Page, expect, sync_playwright

from tests.support.ports import free_port

_QACAP = Path(sys.executable).with_name("qacap")
# Milliseconds from changing a control to the first frame after the page has answered.
_TIME_CHANGE = """async (control, [value, watched]) => {
    const part = document.querySelector(watched);
    const before = part.textContent;
    const start = performance.now();
    if (value === null) control.click();
    else {
        control.value = value;
        control.dispatchEvent(new Event("change", { bubbles: true }));
    }
    do await new Promise(requestAnimationFrame);
    while (part.textContent === before || !part.querySelector(".caption"));
    return performance.now() - start;
}"""


def measure_page(files: Sequence[Path], scratch: Path) -> dict[str, Any]:
    port = free_port()
    expect.set_options(timeout=600_000)
    with sync_playwright() as playwright:
        chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        started = time.perf_counter()
        server = subprocess.Popen([_QACAP, "serve", f"--port={port}", f"--db={scratch}/bench.db"])
        try:
            _wait_until_listening(server, port)
            page.goto(f"http://127.0.0.1:{port}", wait_until="commit")
            expect(page.get_by_role("button", name="Medicine")).to_be_visible()
            figures = {"page_usable_s": time.perf_counter() - started} | _use_page(page, files)
        finally:
            server.terminate()
    return figures | {"peak_memory_mb": _peak_memory_mb(server)}


def measure_folder_memory(files: Sequence[Path]) -> dict[str, Any]:
    return {
        f"folder_memory_mb_{len(paths)}_photos": _peak_memory_mb(
            subprocess.Popen([_QACAP, "caption", *paths], stdout=subprocess.DEVNULL)
        )
        for paths in (files, [*files] * 10)
    }


def _use_page(page: Page, files: Sequence[Path]) -> dict[str, Any]:
    # The opening example may have a noise with no severity.
    page.get_by_label("Noise", exact=True).select_option("shake")
    for file in files[:3]:
        page.locator("#photo-file").set_input_files(file)
        expect(page.locator("#compare-status")).not_to_contain_text("Captions ready")
        expect(page.locator("#compare-status")).to_contain_text("Captions ready")
    severity, words = page.get_by_label("Severity"), page.locator("#noisy input")
    severity.evaluate(_TIME_CHANGE, ["0.2", "#noisy"])
    seen = []
    for value in ["0.7", "0.2"] * 5:
        page.wait_for_timeout(500)
        seen.append(severity.evaluate(_TIME_CHANGE, [value, "#noisy"]))
    page.locator("#noisy .explanation summary").click()
    heatmaps = [words.nth(at).evaluate(_TIME_CHANGE, [None, "#noisy"]) for at in range(3)]
    return {"seen_before_ms": median(seen), "heatmap_ms": median(heatmaps)}


def _wait_until_listening(server: subprocess.Popen[bytes], port: int) -> None:
    while server.poll() is None:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise SystemExit("qacap serve did not start.")


def _peak_memory_mb(process: subprocess.Popen[bytes]) -> int:
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{process.args!r} failed.")
    return round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
