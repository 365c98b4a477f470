// The list of photos and the table above it, drawn from the stored review.
import { auditOf, outcomeOf, photosOf } from "./photos.js";
import * as store from "./store.js";

const byId = (id) => document.getElementById(id);
const part = (card, name) => card.querySelector(`[data-part=${name}]`);
// Lists of an outcome and its label, in the order of the table's rows.
const [VERDICTS, APP_OUTCOMES] = JSON.parse(byId("review").dataset.outcomes);
const LABELS = Object.fromEntries([...VERDICTS, ...APP_OUTCOMES]);
const cards = new Map();

export const percent = (share) => `${Math.round(100 * share)}%`;

/** The server gives what would be told on each side of the thresholds, so a slider needs no request. */
function toldAt({ confidence, told }, { withhold_below, show_from }) {
  if (confidence === null || confidence >= show_from) return told.sure;
  return confidence < withhold_below ? told.unsure : told.doubtful;
}

/** The review for one system: `rows` most confident first, and the photos that have no row. */
export function summarise(system, thresholds) {
  const audit = auditOf(system);
  const summary = { rows: [], failed: [], waiting: [], isAudit: Boolean(audit) };
  for (const photo of photosOf(audit)) {
    const answer = store.get("answer", photo.id, system);
    if (!answer) summary.waiting.push(photo);
    else if (answer.error) summary.failed.push({ photo, error: answer.error });
    else {
      const told = toldAt(answer, thresholds);
      // A mark is about these words, and does not pass to another answer.
      const wrong = store.get("wrong", photo.id, system) === answer.text;
      const note = store.get("note", photo.id, system) ?? "";
      summary.rows.push({ photo, answer, told, wrong, note, outcome: audit ? outcomeOf(answer) : told.verdict });
    }
  }
  summary.rows.sort((a, b) => b.answer.confidence - a.answer.confidence);
  const unsorted = summary.rows.filter(({ answer }) => audit && !answer.outcome);
  summary.toDescribe = [...summary.waiting, ...unsorted.map(({ photo }) => photo)];
  summary.counts = (audit ? APP_OUTCOMES : VERDICTS).map(([outcome, label]) => {
    const rows = summary.rows.filter((row) => row.outcome === outcome);
    return { outcome, label, count: rows.length, wrong: rows.filter((row) => row.wrong).length };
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

function describedCard({ photo, answer, told, wrong, note, outcome }) {
  const card = cardFor(answer.is_ready_made ? "ready-made-card" : "model-card", photo);
  const picture = card.querySelector("img");
  if (!picture.src) picture.src = store.get("thumbnail", photo.id) ?? "data:,";
  card.querySelector(".told").className = `told ${answer.is_ready_made ? "of-an-app" : told.verdict}`;
  write(card, "outcome", LABELS[outcome]);
  write(card, "message", told.message);
  write(card, "reason", told.reason ?? "");
  write(card, "text", answer.text);
  write(card, "confidence", answer.confidence === null ? "unknown" : percent(answer.confidence));
  write(card, "reading", answer.reading.join("\n"));
  part(card, "reading").closest("details").hidden = !answer.reading.length;
  for (const line of card.querySelectorAll("[data-needs-text]")) line.hidden = !answer.text;
  for (const line of card.querySelectorAll("[data-needs-answer]")) line.hidden = !answer.text || outcome === "declined";
  card.querySelector("input").checked = wrong;
  part(card, "note").closest("label").hidden = !wrong;
  if (part(card, "note").value !== note) part(card, "note").value = note;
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
  const body = byId("own-shares").querySelector("tbody");
  body.replaceChildren(
    ...counts.map(({ label, count, wrong }) => {
      const row = byId("share-row").content.firstElementChild.cloneNode(true);
      [label, withShare(count, rows.length), withShare(wrong, count)].forEach((text, at) => (row.cells[at].textContent = text));
      return row;
    }),
  );
  for (const [key, card] of cards) if (!card.isConnected) cards.delete(key);
}
