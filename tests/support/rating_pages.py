"""Driving a study's rating pages in a browser."""

from typing import Any

from playwright.sync_api import Page, expect


def arrive(page: Page, heading: str) -> None:
    expect(page.get_by_role("heading", level=1)).to_contain_text(heading)


def click(page: Page, button: str, then: str) -> None:
    page.get_by_role("button", name=button).click()
    arrive(page, then)


def start(page: Page) -> None:
    page.get_by_role("checkbox", name="agree to take part").press("Space")
    page.get_by_role("button", name="Start").press("Enter")
    arrive(page, "Item 1")


def values(site: Any, name: str) -> list[str | float]:
    """Every answer that the study's report would use."""
    return [answer.value for each in site.records(name).ratings for answer in each.answers]
