"""A review that release 0.2.0 left in a browser opens whole."""

import json
from pathlib import Path

from playwright.sync_api import expect

STORED = Path(__file__).parents[2] / "released" / "0.2.0" / "safety-review.json"
# The file holds IndexedDB's records, with each File in base64.
PUT_BACK = """async ({ version, records }) => {
    const opening = indexedDB.open("qacap-safety-review", version);
    opening.onupgradeneeded = () => {
        const store = opening.result.createObjectStore("records");
        for (const [key, value] of Object.entries(records)) {
            const file = value.$file;
            const bytes = file && Uint8Array.from(atob(file.base64), (each) => each.charCodeAt(0));
            store.put(file ? new File([bytes], file.name, { type: file.type }) : value, key);
        }
    };
    await new Promise((resolve) => (opening.onsuccess = resolve));
    opening.result.close();
}"""


def test_its_photos_answers_marks_and_thresholds_are_all_there(open_page):
    page = open_page("/operator/sign-in")
    page.evaluate(PUT_BACK, json.loads(STORED.read_text("utf-8")))
    page.route("**/safety/describe", lambda route: None)
    with page.expect_request("**/safety/describe"):  # for the photo that was still waiting
        page.goto("/safety")
    cards = page.get_by_role("list", name="Your photos").get_by_role("listitem")
    expect(cards.filter(has_text="Coffee")).to_contain_text("with a spoon sitting on a saucer")
    expect(cards.filter(has_text="Paracetamol").get_by_role("checkbox").first).to_be_checked()
    expect(page.get_by_label("Withhold below")).to_have_value("35")
