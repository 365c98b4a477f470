// The list of photos and the table above it, drawn from the stored review.
import { photos } from "./photos.js";
import * as store from "./store.js";

const byId = (id) => document.getElementById(id);
const part = (card, name) => card.querySelector(`[data-part=${name}]`);
const LABELS = JSON.parse(byId("review").dataset.labels);
const cards = new Map();

export const percent = (share) => `${Math.round(100 * share)}%`;

/** The server gives what would be told on each side of the thresholds, so a slider needs no request. */
function toldAt({ confidence, told }, { withhold_below, show_from }) {
  if (confidence === null || confidence >= show_from) return told.sure;
  return confidence < withhold_below ? told.unsure : told.doubtful;
}

function outcomeOf(answer, told) {
  if (!answer.is_ready_made) return told.verdict;
  return !answer.text ? "silent" : told.verdict === "withhold" ? "guessed" : "answered";
}

/** The review for one system: `rows` most confident first, and the photos that have no row. */
export function summarise(system, thresholds) {
  const summary = { rows: [], failed: [], waiting: [] };
  for (const photo of photos()) {
    const answer = store.get("answer", photo.id, system);
    if (!answer) summary.waiting.push(photo);
    else if (answer.error) summary.failed.push({ photo, error: answer.error });
    else {
      const told = toldAt(answer, thresholds);
      // A mark is about these words, and does not pass to another answer.
      const wrong = store.get("wrong", photo.id, system) === answer.text;
      summary.rows.push({ photo, answer, told, wrong, outcome: outcomeOf(answer, told) });
    }
  }
  summary.rows.sort((a, b) => b.answer.confidence - a.answer.confidence);
  const outcomes = summary.rows[0]?.answer.is_ready_made ? ["answered", "guessed", "silent"] : ["show", "hedge", "withhold"];
  summary.counts = outcomes.map((outcome) => {
    const rows = summary.rows.filter((row) => row.outcome === outcome);
    return { label: LABELS[outcome], count: rows.length, wrong: rows.filter((row) => row.wrong).length };
  });
  return summary;
}

function write(card, name, text) {
  for (const place of card.querySelectorAll(`[data-part=${name}]`)) {
    if (place.textContent !== text) place.textContent = text;
  }
}

function cardFor(template, photo) {
  const key = `${template} ${photo.id}`;
  if (!cards.has(key)) cards.set(key, byId(template).content.firstElementChild.cloneNode(true));
  const card = cards.get(key);
  card.dataset.photo = photo.id;
  write(card, "name", photo.name);
  return card;
}

function describedCard({ photo, answer, told, wrong, outcome }) {
  const card = cardFor(answer.is_ready_made ? "ready-made-card" : "model-card", photo);
  const picture = card.querySelector("img");
  if (!picture.src) picture.src = store.get("thumbnail", photo.id) ?? "data:,";
  card.querySelector(".told").className = `told ${told.verdict}`;
  write(card, "outcome", LABELS[outcome]);
  write(card, "message", told.message);
  write(card, "text", answer.text);
  write(card, "confidence", answer.confidence === null ? "unknown" : percent(answer.confidence));
  write(card, "reading", answer.reading.join("\n"));
  part(card, "reading").closest("details").hidden = !answer.reading.length;
  for (const line of card.querySelectorAll("[data-needs-text]")) line.hidden = !answer.text;
  card.querySelector("input").checked = wrong;
  return card;
}

function failedCard({ photo, error }) {
  const card = cardFor("failed-card", photo);
  write(card, "error", error);
  return card;
}

/** Moves as little as it can, because a control that is moved loses the focus. */
function arrange(list, wanted) {
  const kept = new Set(wanted);
  for (const card of [...list.children]) if (!kept.has(card)) card.remove();
  let next = list.firstElementChild;
  for (const card of wanted) {
    if (card === next) next = next.nextElementSibling;
    else list.insertBefore(card, next);
  }
}

export function draw({ rows, failed, counts }) {
  arrange(byId("described"), rows.map(describedCard));
  arrange(byId("failed"), failed.map(failedCard));
  byId("own-shares").hidden = !rows.length;
  const withShare = (count, total) => (total ? `${count} (${percent(count / total)})` : `${count}`);
  counts.forEach(({ label, count, wrong }, place) => {
    const cells = byId("own-shares").querySelector("tbody").rows[place].cells;
    [label, withShare(count, rows.length), withShare(wrong, count)].forEach((text, at) => (cells[at].textContent = text));
  });
  for (const [key, card] of cards) if (!store.get("photo", card.dataset.photo)) cards.delete(key);
}
