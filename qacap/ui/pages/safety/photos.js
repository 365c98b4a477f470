// The review's photos: adding them, and having each one described.
import { Refusal, requestJson } from "./server.js";
import * as store from "./store.js";

const SAMPLE_BYTES = 65536;
const limits = document.getElementById("sources").dataset;
// For each system of ready-made answers, what its file says of each photo.
const lookedUp = new Map();

export const photos = () => store.all("photo").sort((a, b) => a.order - b.order);

export function isPhoto({ name }) {
  const suffixes = limits.suffixes.split(" ");
  return !name.startsWith(".") && suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
}

/** Tells a photo that is chosen again from another of the same name, without reading all of it. */
async function identify(file) {
  const ends = new Blob([file.slice(0, SAMPLE_BYTES), file.slice(-SAMPLE_BYTES)]);
  const bytes = new Uint8Array(await ends.arrayBuffer());
  const checksum = bytes.reduce((sum, byte) => (Math.imul(sum, 31) + byte) | 0, 0);
  return `${file.name} ${file.size} ${checksum}`;
}

export async function addFiles(files) {
  const chosen = [];
  for (const file of files) {
    const path = file.webkitRelativePath || file.name;
    chosen.push({ id: await identify(file), path, name: path.replace(/^[^/]*\//, ""), file });
  }
  return add(chosen.sort((a, b) => a.path.localeCompare(b.path, "en", { numeric: true })));
}

export const addExamples = (names) => add(names.map((name) => ({ id: name, path: name, name, example: name })));

/** Returns how many were new. A photo that is already there keeps its answers and marks. */
function add(chosen) {
  const present = photos();
  const fresh = new Set(chosen.map(({ id }) => id).filter((id) => !store.get("photo", id))).size;
  if (present.length + fresh > limits.most) {
    throw new Refusal(
      `None were added: that would make ${present.length + fresh} photos, and a review holds ${limits.most}.`,
    );
  }
  const names = new Set(present.map(({ name }) => name));
  let order = present.at(-1)?.order ?? 0;
  for (const { file, ...photo } of chosen) {
    if (store.get("photo", photo.id)) {
      store.remove(([kind, id, system]) => kind === "answer" && id === photo.id && store.get(kind, id, system).error);
    } else {
      let name = photo.name;
      for (let copy = 2; names.has(name); copy++) name = `${photo.name} (${copy})`;
      names.add(name);
      store.put(["photo", photo.id], { ...photo, name, order: ++order });
    }
    if (file) store.put(["file", photo.id], file);
  }
  navigator.storage?.persist();
  return fresh;
}

/** Adds each system in a file of another app's answers, and returns their keys. */
export async function addAnswersFile(file) {
  const { systems } = await requestJson("/safety/answers", { answers: file });
  return systems.map((name) => {
    const key = `upload ${file.name} ${name}`;
    lookedUp.delete(key);
    store.remove(([kind, , system]) => kind === "answer" && system === key);
    store.put(["system", key], { key, name, file, label: name ? `${name} (${file.name})` : file.name });
    return key;
  });
}

async function readyMadeAnswer(photo, system) {
  if (!lookedUp.get(system)?.has(photo.id)) {
    const upload = store.get("system", system);
    const source = upload ? { answers: upload.file, system: upload.name } : { system };
    const asked = photos();
    const paths = JSON.stringify(asked.map(({ path }) => path));
    const { answers } = await requestJson("/safety/answers", { ...source, paths });
    lookedUp.set(system, new Map(asked.map(({ id }, place) => [id, answers[place]])));
  }
  const { text, error } = lookedUp.get(system).get(photo.id);
  if (error) throw new Refusal(error);
  return text;
}

async function sourceOf(photo) {
  if (photo.example) return { example: photo.example };
  const file = store.get("file", photo.id);
  const isReadable = await file?.slice(0, 1).arrayBuffer().catch(() => null);
  if (!isReadable) throw new Refusal("This browser no longer has the file. Choose it again.");
  if (file.size > limits.maxBytes) throw new Refusal(`The file is over the limit of ${limits.maxBytes / 1e6} MB.`);
  return { photo: file };
}

/** Stores the system's answer, or why there is none. Throws only what is worth another try. */
export async function describe(photo, system, isReadyMade) {
  let reply;
  try {
    const about = isReadyMade ? { text: await readyMadeAnswer(photo, system) } : { model: system };
    reply = await requestJson("/safety/describe", { ...about, ...(await sourceOf(photo)) });
    if (isReadyMade) reply.answers = { [system]: reply.answer };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    reply = { answers: { [system]: { error: error.message } } };
  }
  // It may have been removed meanwhile.
  if (!store.get("photo", photo.id)) return;
  if (reply.thumbnail) store.put(["thumbnail", photo.id], reply.thumbnail);
  for (const [name, answer] of Object.entries(reply.answers)) store.put(["answer", photo.id, name], answer);
}
