// The review's photos: adding them, and having each one described.
// Each audit has its own set of photos. So do qacap's models together, whose `audit` is "".
import { Refusal, requestJson } from "./server.js";
import * as store from "./store.js";

const SAMPLE_BYTES = 65536;
const limits = document.getElementById("sources").dataset;
const operatorsSystems = [...document.querySelectorAll("option[data-ready-made]")].map(({ value }) => value);
// For each system of ready-made answers, what its file says of each photo.
const lookedUp = new Map();

export const auditOf = (system) => store.get("system", system)?.audit ?? (operatorsSystems.includes(system) ? system : "");

export const photosOf = (audit) =>
  store.all("photo").filter((photo) => photo.audit === audit).sort((a, b) => a.order - b.order);

export function isPhoto({ name }) {
  const suffixes = limits.suffixes.split(" ");
  return !name.startsWith(".") && suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
}

/** Tells a file that is chosen again from another of the same name, by these parts of it. */
async function identify(file, parts) {
  const bytes = new Uint8Array(await new Blob(parts).arrayBuffer());
  const checksum = bytes.reduce((sum, byte) => (Math.imul(sum, 31) + byte) | 0, 0);
  return `${file.name} ${file.size} ${checksum}`;
}

function unusedName(name, taken) {
  let free = name;
  for (let copy = 2; taken.has(free); copy++) free = `${name} (${copy})`;
  taken.add(free);
  return free;
}

export async function addFiles(files, audit) {
  const chosen = [];
  for (const file of files) {
    const path = file.webkitRelativePath || file.name;
    const id = await identify(file, [file.slice(0, SAMPLE_BYTES), file.slice(-SAMPLE_BYTES)]);
    chosen.push({ id, path, name: path.replace(/^[^/]*\//, ""), file });
  }
  // A photo that was borrowed for its name was not the one that the file meant.
  const isMistaken = ({ id, name, isBorrowed }) =>
    isBorrowed && chosen.some((each) => each.name === name) && !chosen.some((each) => each.id === id);
  photosOf(audit).filter(isMistaken).forEach(removePhoto);
  return add(chosen.sort((a, b) => a.path.localeCompare(b.path, "en", { numeric: true })), audit);
}

export const addExamples = (names, audit) =>
  add(names.map((name) => ({ id: name, path: name, name, example: name })), audit);

/** Returns how many were new. A photo that is already there keeps its answers and marks. */
export function add(chosen, audit) {
  const present = photosOf(audit);
  const fresh = new Set(chosen.map(({ id }) => id).filter((id) => !store.get("photo", id, audit))).size;
  if (present.length + fresh > limits.most) {
    throw new Refusal(
      `None were added: that would make ${present.length + fresh} photos, and a review holds ${limits.most}.`,
    );
  }
  const names = new Set(present.map(({ name }) => name));
  let order = present.at(-1)?.order ?? 0;
  for (const { file, ...photo } of chosen) {
    const earlier = store.get("photo", photo.id, audit);
    store.remove(([kind, id, system]) => kind === "answer" && id === photo.id && store.get(kind, id, system).error);
    const place = earlier ?? { name: unusedName(photo.name, names), order: ++order };
    store.put(["photo", photo.id, audit], { ...photo, audit, name: place.name, order: place.order });
    if (file) store.put(["file", photo.id], file);
  }
  return fresh;
}

/** Takes a photo out of one set, with its answers and marks there. */
export function removePhoto({ id, audit }) {
  store.put(["photo", id, audit], undefined);
  const isElsewhere = store.all("photo").some((photo) => photo.id === id);
  const isOfThisSet = (kind, system) => ["answer", "wrong", "note"].includes(kind) && auditOf(system) === audit;
  store.remove(([kind, about, system]) => about === id && kind !== "app" && (!isElsewhere || isOfThisSet(kind, system)));
}

export function removeAudit(audit) {
  photosOf(audit).forEach(removePhoto);
  const systems = store.all("system").filter((each) => each.audit === audit).map(({ key }) => key);
  store.remove(([kind, about]) => ["system", "app", "file"].includes(kind) && [audit, ...systems].includes(about));
}

/** Begins an audit of the file, unless there is one of the very same. Returns its first system, with any warnings. */
export async function addAnswersFile(chosen) {
  // A copy, since a browser refuses to read a file again once it has been edited.
  const file = new File([await chosen.arrayBuffer()], chosen.name);
  const audit = `upload ${await identify(file, [file])}`;
  const { systems, warnings } = await requestJson("/safety/answers", { answers: file });
  if (!store.get("file", audit)) {
    const fileName = unusedName(file.name, new Set(store.all("system").map((each) => each.fileName)));
    store.put(["file", audit], file);
    for (const name of systems) store.put(["system", `${audit} ${name}`], { key: `${audit} ${name}`, name, audit, fileName });
  }
  return { ...store.get("system", `${audit} ${systems[0]}`), warnings };
}

/** Gives an empty audit those of another system's photos that its file lists, and returns how many. */
export async function borrowPhotos(system, lender) {
  const [audit, offered] = [auditOf(system), photosOf(auditOf(lender))];
  if (!audit || photosOf(audit).length || !offered.length) return 0;
  const answers = await lookUp(system, offered);
  const listed = offered.filter(({ id }) => !answers.get(id).error);
  for (const { id } of listed) {
    // So that correcting a spreadsheet does not mean marking its other answers again.
    if (store.get("wrong", id, lender) !== answers.get(id).text) continue;
    for (const kind of ["wrong", "note"]) store.put([kind, id, system], store.get(kind, id, lender));
  }
  return add(listed.map((photo) => ({ ...photo, isBorrowed: true })), audit);
}

async function lookUp(system, asked) {
  const upload = store.get("system", system);
  const source = upload ? { answers: await store.getFile("file", upload.audit), system: upload.name } : { system };
  const paths = JSON.stringify(asked.map(({ path }) => path));
  const { answers } = await requestJson("/safety/answers", { ...source, paths });
  return new Map(asked.map(({ id }, place) => [id, answers[place]]));
}

async function readyMadeAnswer(photo, system) {
  if (!lookedUp.get(system)?.has(photo.id)) lookedUp.set(system, await lookUp(system, photosOf(photo.audit)));
  const { text, error } = lookedUp.get(system).get(photo.id);
  if (error) throw new Refusal(error);
  return text;
}

async function sourceOf(photo) {
  if (photo.example) return { example: photo.example };
  const file = await store.getFile("file", photo.id);
  const isReadable = await file?.slice(0, 1).arrayBuffer().catch(() => null);
  if (!isReadable) throw new Refusal("This browser no longer has the file. Choose it again.");
  if (file.size > limits.maxBytes) throw new Refusal(`The file is over the limit of ${limits.maxBytes / 1e6} MB.`);
  return { photo: file };
}

/** Of an app's answer. Format 1 stored none, so this stands in until the answer is checked again. */
export const outcomeOf = ({ outcome, text, told }) =>
  outcome ?? (!text ? "silent" : told.sure.verdict === "withhold" ? "guessed" : "answered");

/** Stores the system's answer, or why there is none. Throws only what is worth another try. */
export async function describe(photo, system) {
  let reply;
  try {
    const about = photo.audit ? { text: await readyMadeAnswer(photo, system) } : { model: system };
    reply = await requestJson("/safety/describe", { ...about, ...(await sourceOf(photo)) });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const earlier = store.get("answer", photo.id, system);
    reply = { answer: earlier ? { ...earlier, outcome: outcomeOf(earlier) } : { error: error.message } };
  }
  // It may have been removed meanwhile.
  if (!store.get("photo", photo.id, photo.audit)) return;
  if (reply.thumbnail) store.put(["thumbnail", photo.id], reply.thumbnail);
  store.put(["answer", photo.id, system], reply.answer);
}
