// The safety page's controls. Each changes the stored review, and the page is then drawn from that.
import * as format1 from "./format1.js";
import { draw, percent, summarise } from "./list.js";
import * as sets from "./photos.js";
import { saveReport } from "./report.js";
import { Refusal, requestJson } from "./server.js";
import * as store from "./store.js";
import * as visit from "./visit.js";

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
const audit = () => sets.auditOf(settings.system);
const isReadyMade = () => Boolean(audit());
const photos = () => sets.photosOf(audit());
const whole = () => (audit() ? "audit" : "review");
const summary = () => summarise(settings.system, settings.thresholds);

function appName(system) {
  const upload = store.get("system", system);
  return store.get("app", system)?.trim() || (upload ? upload.name || upload.fileName.replace(/\.\w+( \(\d+\))?$/, "") : system);
}

function query() {
  if (isReadyMade()) return { ready_made: appName(settings.system) };
  const policy = settings.error_rate === "" ? settings.sliders : { error_rate: settings.error_rate };
  return { model: settings.system, ...policy };
}

function drawSystems() {
  const uploads = byId("uploaded-systems");
  const options = store.all("system").map(({ key, name, fileName }) => {
    const app = store.get("app", key)?.trim() || name;
    return new Option(app ? `${app} (${fileName})` : fileName, key);
  });
  uploads.replaceChildren(...options.sort((a, b) => a.text.localeCompare(b.text)));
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
  for (const part of document.querySelectorAll("[data-in-audit]")) part.hidden = !isReadyMade();
  if (document.activeElement !== byId("app-name")) byId("app-name").value = appName(settings.system);
  byId("keep").checked = visit.isKept();
  byId("discard").hidden = !store.all("photo").length && !store.all("system").length;
  draw(summary());
}

function announce() {
  const { rows, failed, counts } = summary();
  const { withhold_below, show_from } = settings.thresholds;
  const shares = counts.filter(({ count }) => count || !isReadyMade()).map(({ label, count }) => `${count} ${label[0].toLowerCase()}${label.slice(1)}`);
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
  if (isDescribing || !summary().toDescribe.length) return;
  isDescribing = true;
  const started = Date.now();
  say("progress", `Describing ${counted(summary().toDescribe.length)}…`);
  for (let done = 0, failures = 0, waiting; (waiting = summary().toDescribe).length; ) {
    try {
      // After a failure, another photo, in case this one is its cause.
      await sets.describe(waiting[failures % waiting.length], settings.system);
    } catch (error) {
      report("describing", `${error.message} The page keeps trying.`);
      await sleep(Math.min(++failures * RETRY_MS, LONGEST_RETRY_MS));
      continue;
    }
    failures = 0;
    report("describing");
    drawAll();
    const left = summary().toDescribe.length;
    if (++done % PHOTOS_BETWEEN_STATUSES === 0 && left) say("progress", progress(done, left, Date.now() - started));
  }
  isDescribing = false;
  report("describing");
  say("progress", photos().length ? `Done. The ${whole()} holds ${counted(photos().length)}.` : "");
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
  const wanted = files.filter(sets.isPhoto);
  if (!wanted.length) throw new Refusal("There are no photos among those files.");
  say("audit-news", "");
  if (!(await sets.addFiles(wanted, audit()))) say("progress", `Those photos are already in the ${whole()}.`);
}

/** Shows another system, and says where its photos came from if it is an audit that had none. */
async function switchTo(system, news = "") {
  const lender = settings.system;
  settings.system = system;
  say("progress", "");
  refresh();
  const borrowed = await sets.borrowPhotos(system, lender);
  if (system !== settings.system) return;
  const next = borrowed ? `It lists ${counted(borrowed)} that you had chosen.` : "Now choose the photos that it is about.";
  say("audit-news", audit() && (borrowed || !photos().length) ? `${news || "This audit has its own photos."} ${next}` : news);
  refresh();
}

store.news.addEventListener("failure", () =>
  report("storage", "This browser could not keep all of the review, so a reload may lose some. Save the report before you leave."),
);
await store.open();
await action(format1.takeOver)();
settings = store.get("settings") ?? structuredClone(serversSettings);
controls.error_rate.value = settings.error_rate;

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", action(async ({ target }) => {
  if (target === controls.system) return switchTo(target.value);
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
  keepSettings();
  fetchCurveSoon();
}));

onFiles("photo-file", addPhotos);
onFiles("photo-folder", addPhotos);
onFiles("answers-file", async ([file]) => {
  if (!file) return;
  const known = store.all("system").length;
  const { key, fileName, warnings } = await sets.addAnswersFile(file);
  const others = known ? " Your earlier audits are still in the Model list." : "";
  const news = store.all("system").length > known ? `${fileName} begins a new audit.${others}` : `${fileName} is already here.`;
  await switchTo(key, [news, ...warnings].join(" "));
});
byId("examples").addEventListener("click", action(({ target }) => {
  sets.addExamples(JSON.parse(target.dataset.names), audit());
  refresh();
}));
byId("to-review").addEventListener("click", action(() => {
  sets.add(photos(), "");
  controls.system.focus();
  return switchTo(serversSettings.system);
}));
byId("keep").addEventListener("change", action(({ target }) => {
  const wanted = target.checked;
  target.checked = !wanted;
  visit.keep(wanted);
  keepSettings();
}));
byId("app-name").addEventListener("input", ({ target }) => {
  store.put(["app", settings.system], target.value);
  drawSystems();
});

byId("review").addEventListener("input", ({ target }) => {
  const id = target.closest("li").dataset.photo;
  if (target.matches("textarea")) return store.put(["note", id, settings.system], target.value);
  const { text } = store.get("answer", id, settings.system);
  store.put(["wrong", id, settings.system], target.checked ? text : undefined);
  drawAll();
});
byId("review").addEventListener("click", ({ target, detail }) => {
  const card = target.closest("button")?.closest("li");
  // The second click of a double click would remove the next photo.
  if (!card || detail > 1) return;
  const photo = store.get("photo", card.dataset.photo, audit());
  const neighbour = card.nextElementSibling ?? card.previousElementSibling;
  (neighbour?.querySelector("button") ?? byId("photo-file")).focus();
  sets.removePhoto(photo);
  say("progress", `${photo.name} is removed.`);
  drawAll();
});

byId("save").addEventListener("submit", action(async (event) => {
  event.preventDefault();
  say("saved", "");
  const now = summary();
  await saveReport(query(), now, event.target.elements.with_photos.checked);
  say("saved", `The report, of ${counted(now.rows.length)}, is with your browser’s downloads.`);
}));
byId("discard-audit").addEventListener("click", action(() => {
  if (!confirm(`Discard this audit, with your marks on its ${counted(photos().length)}?`)) return;
  sets.removeAudit(audit());
  controls.system.focus();
  return switchTo(serversSettings.system, "The audit is discarded.");
}));
byId("discard").addEventListener("click", action(async () => {
  const count = new Set(store.all("photo").map(({ id }) => id)).size;
  if (!confirm(`Discard the review and every audit, with their ${counted(count)} and your marks?`)) return;
  const isErased = await store.remove(([kind]) => kind !== "settings");
  await format1.erase();
  // The next person at this computer has not asked to keep anything.
  if (visit.isKept()) visit.keep(false);
  byId("photo-file").focus();
  say("audit-news", "");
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
drawSystems();
if (photos().length) say("progress", `Your ${whole()} of ${counted(photos().length)} is as you left it.`);
drawAll();
fetchCurve();
describeWaiting();
