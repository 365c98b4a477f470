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
# The records of an uploaded file of answers, as that release wrote them.
ADD_AN_AUDIT = """async () => {
    const opening = indexedDB.open("qacap-safety-review");
    await new Promise((resolve) => (opening.onsuccess = resolve));
    const store = opening.result.transaction("records", "readwrite").objectStore("records");
    const put = (key, value) => store.put(value, JSON.stringify(key));
    const [key, text] = ["upload app.csv ", "A bowl of soup."];
    const file = new File([`image,caption\\nCoffee,${text}`], "app.csv");
    const told = { sure: { verdict: "hedge", message: `This may well be wrong. ${text}` } };
    put(["system", key], { key, name: "", file, label: "app.csv" });
    const answer = { text, confidence: null, told, reading: [], is_ready_made: true };
    put(["answer", "Coffee", key], answer);
    put(["wrong", "Coffee", key], text);
    await new Promise((resolve) => (store.transaction.oncomplete = resolve));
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


def test_it_stays_kept_and_its_audit_has_only_the_photos_that_the_app_answered(open_page):
    page = open_page("/operator/sign-in")
    page.evaluate(PUT_BACK, json.loads(STORED.read_text("utf-8")))
    page.evaluate(ADD_AN_AUDIT)
    page.context.route("**/safety/describe", lambda route: None)
    page.goto("/safety")
    expect(page.get_by_label("Or choose photos")).to_be_enabled()
    (next_day := page.context.new_page()).goto("/safety")
    page.close()
    expect(next_day.get_by_label("Keep my work")).to_be_checked()
    next_day.get_by_role("combobox", name="Model").select_option(label="app.csv")
    cards = next_day.get_by_role("list", name="Your photos").get_by_role("listitem")
    expect(cards).to_contain_text(["A bowl of soup."])
    expect(cards.get_by_role("checkbox")).to_be_checked()
