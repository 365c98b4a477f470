// The safety page's controls. Each changes the stored review, and the page is then drawn from that.
import { draw, percent, summarise } from "./list.js";
import { addAnswersFile, addExamples, addFiles, describe, isPhoto, photos } from "./photos.js";
import { saveReport } from "./report.js";
import { Refusal, requestJson } from "./server.js";
import * as store from "./store.js";

// Arrow keys change a control many times in a row, and each answer is spoken, so wait for a pause.
const PAUSE_MS = 250;
const RETRY_MS = 3000;
const LONGEST_RETRY_MS = 30000;
// A screen reader speaks each status: more often would be chatter, and never would be silence.
const PHOTOS_BETWEEN_STATUSES = 5;
const SLIDERS = ["withhold_below", "show_from"];

const byId = (id) => document.getElementById(id);
const form = byId("policy");
const controls = form.elements;
const serversSettings = JSON.parse(form.dataset.settings);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const counted = (count) => `${count} photo${count === 1 ? "" : "s"}`;
let settings, curveTimer, finding = "", isDescribing = false;

function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// Each kind of problem stays until its own cause is gone.
const problems = {};
function report(kind, text = "") {
  problems[kind] = text;
  say("problem", [...new Set(Object.values(problems))].filter(Boolean).join("\n"));
}

const chosen = () => controls.system.selectedOptions[0];
const isReadyMade = () => "readyMade" in chosen().dataset;
const summary = () => summarise(settings.system, settings.thresholds);

function query() {
  if (isReadyMade()) return { ready_made: chosen().text };
  const policy = settings.error_rate === "" ? settings.sliders : { error_rate: settings.error_rate };
  return { model: settings.system, ...policy };
}

function drawSystems() {
  const uploads = byId("uploaded-systems");
  uploads.replaceChildren(...store.all("system").map(({ key, label }) => new Option(label, key)));
  for (const option of uploads.children) option.dataset.readyMade = "";
  uploads.hidden = !uploads.children.length;
  controls.system.value = settings.system;
  if (!chosen()) controls.system.value = settings.system = serversSettings.system;
}

function drawAll() {
  for (const name of SLIDERS) {
    const value = Math.round(100 * settings.thresholds[name]);
    controls[name].value = form.querySelector(`[data-value-of=${name}]`).textContent = value;
    controls[name].disabled = settings.error_rate !== "";
  }
  byId("thresholds").hidden = isReadyMade();
  byId("discard").hidden = !photos().length && !store.all("system").length;
  draw(summary());
}

function announce() {
  const { rows, failed, counts } = summary();
  const { withhold_below, show_from } = settings.thresholds;
  const shares = counts.map(({ label, count }) => `${count} ${label[0].toLowerCase()}${label.slice(1)}`);
  const thresholds = `withholds below ${percent(withhold_below)} and hedges below ${percent(show_from)}`;
  const sentences = [
    "calibrated" in chosen().dataset ? `${chosen().text} ${thresholds}.` : `${chosen().text} has no calibrated confidence.`,
    rows.length ? `Your photos: ${shares.join("; ")}.` : finding,
    failed.length ? `${failed.length} could not be used.` : "",
  ];
  say("safety-status", sentences.filter(Boolean).join(" "));
}

function keepSettings() {
  store.put(["settings"], settings);
  drawAll();
}

async function fetchCurve() {
  const asked = JSON.stringify(query());
  try {
    const reply = await requestJson("/safety/curve", query());
    if (asked !== JSON.stringify(query())) return;
    const wasOpen = byId("curve").querySelector("details")?.open;
    byId("curve").innerHTML = reply.html;
    byId("curve").querySelector("details")?.toggleAttribute("open", Boolean(wasOpen));
    finding = reply.finding;
    if (settings.error_rate !== "" && !isReadyMade()) {
      settings.thresholds = reply.thresholds;
      keepSettings();
    }
    report("curve");
    announce();
  } catch (error) {
    report("curve", error.message);
    if (!(error instanceof Refusal)) fetchCurveSoon(RETRY_MS);
  }
}

function fetchCurveSoon(ms = PAUSE_MS) {
  clearTimeout(curveTimer);
  curveTimer = setTimeout(fetchCurve, ms);
}

function progress(done, left, ms) {
  const minutes = Math.ceil(((ms / done) * left) / 60000);
  return `${done} of ${done + left} described. ${minutes > 1 ? `About ${minutes} minutes` : "Under a minute"} to go.`;
}

/** One photo a request, so that other visitors do not wait for a whole folder. */
async function describeWaiting() {
  if (isDescribing || !summary().waiting.length) return;
  isDescribing = true;
  const started = Date.now();
  say("progress", `Describing ${counted(summary().waiting.length)}…`);
  for (let done = 0, failures = 0, waiting; (waiting = summary().waiting).length; ) {
    try {
      // After a failure, another photo, in case this one is its cause.
      await describe(waiting[failures % waiting.length], settings.system, isReadyMade());
    } catch (error) {
      report("describing", `${error.message} The page keeps trying.`);
      await sleep(Math.min(++failures * RETRY_MS, LONGEST_RETRY_MS));
      continue;
    }
    failures = 0;
    report("describing");
    drawAll();
    const left = summary().waiting.length;
    if (++done % PHOTOS_BETWEEN_STATUSES === 0 && left) say("progress", progress(done, left, Date.now() - started));
  }
  isDescribing = false;
  report("describing");
  say("progress", photos().length ? `Done. The review holds ${counted(photos().length)}.` : "");
  announce();
}

function refresh() {
  drawSystems();
  keepSettings();
  fetchCurveSoon();
  describeWaiting();
}

/** Runs what the visitor asked for, and shows why if it fails. */
const action = (run) => async (event) => {
  report("action");
  try {
    await run(event);
  } catch (error) {
    report("action", error.message);
  }
};

function onFiles(id, use) {
  byId(id).addEventListener("change", action(async ({ target }) => {
    const files = [...target.files];
    // So that the same files can be chosen again.
    target.value = "";
    await use(files);
    refresh();
  }));
}

async function addPhotos(files) {
  const wanted = files.filter(isPhoto);
  if (!wanted.length) throw new Refusal("There are no photos among those files.");
  if (!(await addFiles(wanted))) say("progress", "Those photos are already in the review.");
}

store.news.addEventListener("failure", () =>
  report("storage", "This browser could not keep all of the review, so a reload may lose some. Save the report before you leave."),
);
await store.open();
settings = store.get("settings") ?? structuredClone(serversSettings);
controls.error_rate.value = settings.error_rate;

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  const rate = controls.error_rate;
  rate.ariaInvalid = !rate.validity.valid;
  report("rate", rate.validity.valid ? "" : "Give the error rate as a number from 0 to 100, or leave it empty.");
  if (rate.validity.valid) settings.error_rate = rate.value;
  if (SLIDERS.includes(target.name)) {
    const { sliders } = settings;
    sliders[target.name] = target.valueAsNumber;
    if (sliders.withhold_below > sliders.show_from) for (const name of SLIDERS) sliders[name] = target.valueAsNumber;
  }
  if (settings.error_rate === "") for (const name of SLIDERS) settings.thresholds[name] = settings.sliders[name] / 100;
  settings.system = controls.system.value;
  keepSettings();
  fetchCurveSoon();
  describeWaiting();
});

onFiles("photo-file", addPhotos);
onFiles("photo-folder", addPhotos);
onFiles("answers-file", async ([file]) => {
  if (!file) return;
  [settings.system] = await addAnswersFile(file);
  if (!photos().length) say("progress", `${file.name} is added. Now choose the photos that it is about.`);
});
byId("examples").addEventListener("click", action(({ target }) => {
  addExamples(JSON.parse(target.dataset.names));
  refresh();
}));

byId("review").addEventListener("change", ({ target }) => {
  const id = target.closest("li").dataset.photo;
  const { text } = store.get("answer", id, settings.system);
  store.put(["wrong", id, settings.system], target.checked ? text : undefined);
  drawAll();
});
byId("review").addEventListener("click", ({ target, detail }) => {
  const card = target.closest("button")?.closest("li");
  // The second click of a double click would remove the next photo.
  if (!card || detail > 1) return;
  const { id, name } = store.get("photo", card.dataset.photo);
  const neighbour = card.nextElementSibling ?? card.previousElementSibling;
  (neighbour?.querySelector("button") ?? byId("photo-file")).focus();
  store.remove((key) => key[0] !== "system" && key[1] === id);
  say("progress", `${name} is removed.`);
  drawAll();
});

byId("save").addEventListener("submit", action(async (event) => {
  event.preventDefault();
  say("saved", "");
  const now = summary();
  await saveReport(query(), now, event.target.elements.with_photos.checked);
  say("saved", `The report, of ${counted(now.rows.length)}, is with your browser’s downloads.`);
}));
byId("discard").addEventListener("click", action(async () => {
  if (!confirm(`Discard this review, with its ${counted(photos().length)} and your marks?`)) return;
  const isErased = await store.remove(([kind]) => kind !== "settings");
  byId("photo-file").focus();
  say("progress", isErased ? "The review is erased from this browser." : "");
  refresh();
}));

store.news.addEventListener("change", () => {
  drawSystems();
  drawAll();
});
// A page that the browser kept for Back has missed what other tabs did.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
byId("controls").disabled = false;
if (photos().length) say("progress", `Your review of ${counted(photos().length)} is as you left it.`);
drawSystems();
drawAll();
fetchCurve();
describeWaiting();
