"""Print what Guidepup's virtual screen reader says during a comparison, a preview and a study.

Start `qacap serve`, run `npm install @guidepup/virtual-screen-reader`, and give its
lib/esm/index.browser.js. It judges nothing: read the transcript as a listener would.
"""

import os
import shutil
from pathlib import Path

import click
from playwright.sync_api import Page, sync_playwright

_START = """async () => {
    window.reader = (await import("/reader.js")).virtual;
    await reader.start({ container: document.body });
}"""
_READ_ON = """async (most) => {
    for (let step = 0; step < most; step++) {
        await reader.next();
        if ((await reader.lastSpokenPhrase()) === "end of document") break;
    }
}"""
_TAKE = "async () => { const log = await reader.spokenPhraseLog(); await reader.clearSpokenPhraseLog(); return log; }"  # noqa: E501


def listen(page: Page, title: str, steps: int = 0) -> None:
    page.wait_for_timeout(2500)
    page.evaluate(_READ_ON, steps)
    click.echo("\n  ".join([f"{title}:", *page.evaluate(_TAKE)]))


def start(page: Page, path: str, steps: int) -> None:
    page.goto(path)
    page.get_by_role("heading", level=1).wait_for()
    page.evaluate(_START)
    listen(page, f"Reading {path}", steps)


def press(page: Page, button: str, steps: int = 0) -> None:
    page.get_by_role("button", name=button, exact=True).press("Enter")
    listen(page, f"Pressing {button}", steps)


@click.command(help=__doc__)
@click.argument("reader", type=click.Path(exists=True, path_type=Path))
@click.option("--url", default="http://127.0.0.1:7860", show_default=True)
def main(reader: Path, url: str) -> None:
    with sync_playwright() as playwright:
        chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=chromium).new_page(base_url=url)
        page.route("**/reader.js", lambda route: route.fulfill(path=reader))
        start(page, "/", 30)
        press(page, "Coffee")
        page.get_by_text("Captions ready").wait_for(timeout=120_000)
        listen(page, "Reading on", 200)
        page.get_by_role("radio", name="A tie").press("Space")
        press(page, "Save judgement")

        start(page, "/preview", 30)
        press(page, "Describe the example", 16)
        page.get_by_role("radio", name="Partly").press("Space")
        press(page, "Save my answer")

        start(page, "/study/example", 0)
        for box in page.get_by_role("checkbox").all():
            box.press("Space")
        press(page, "Start", 32)
        while page.get_by_role("radio").count():
            page.get_by_role("radio").first.press("Space")
            press(page, "Save and continue")


if __name__ == "__main__":
    main()
