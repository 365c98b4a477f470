"""What a visitor does on the compare page and the alt text page."""

from pathlib import Path

from playwright.sync_api import Locator, Page, expect


def wait_for_captions(page: Page, said: str = "Captions ready") -> None:
    """Wait until the page has answered its controls as they now stand."""
    expect(page.locator("#comparison:not([data-stale]) #compare-status")).to_contain_text(said)


def show_example(page: Page, name: str, noise: str = "none", pair: str = "smolvlm") -> None:
    """With no noise, or with the gallery's, this needs no model."""
    page.get_by_label("Noise", exact=True).select_option(noise)
    page.get_by_role("combobox", name="Models").select_option(pair)
    page.get_by_role("button", name=name, exact=True).click()
    wait_for_captions(page)


def upload(page: Page, file: Path) -> None:
    page.get_by_label("Your own photo").set_input_files(file)


def explain(page: Page, panel: str) -> Locator:
    """Open a panel's explanation, and return its words."""
    page.locator(f"#{panel} .explanation summary").click()
    return page.locator(f"#{panel}").get_by_role("radio")


def save(page: Page, said: str) -> None:
    page.get_by_role("button", name="Save judgement").click()
    expect(page.locator("#judgement-status")).to_contain_text(said)
