// The review's records, in memory and encrypted in this browser. The server keeps none of them.
// Each fact is a record of its own, so two tabs never overwrite each other's work.
import * as visit from "./visit.js";

const FORMAT_VERSION = 2;
const records = new Map();
const named = (key) => JSON.stringify(key);
let database, otherTabs;
let unfinished = 0;
// Files are encrypted one at a time, since a folder of photos would not fit in memory.
let lastFile = Promise.resolve();

/** Fires "change" when another tab changed the review, and "failure" when it cannot be kept. */
export const news = new EventTarget();
const fail = () => news.dispatchEvent(new Event("failure"));

export const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

const stored = (shelf) => database.transaction(shelf).objectStore(shelf);

export async function open() {
  try {
    const opening = indexedDB.open(await visit.begin(), FORMAT_VERSION);
    opening.onupgradeneeded = () => ["records", "files"].forEach((shelf) => opening.result.createObjectStore(shelf));
    database = await outcome(opening);
    database.onversionchange = () => fail() && database.close();
    otherTabs = new BroadcastChannel(database.name);
    otherTabs.onmessage = ({ data }) => {
      remember(data);
      news.dispatchEvent(new Event("change"));
    };
    const opened = await Promise.all((await outcome(stored("records").getAll())).map(visit.decrypt));
    remember(opened.map((bytes) => JSON.parse(new TextDecoder().decode(bytes))));
  } catch {
    fail();
  }
}

export const get = (...key) => records.get(named(key));

export const all = (kind) =>
  [...records].filter(([key]) => key.startsWith(`["${kind}",`)).map(([, value]) => value);

/** A record that was put as a File. Once it is stored, memory holds only its name. */
export async function getFile(...key) {
  const file = get(...key);
  if (!file || file instanceof File) return file;
  const encrypted = await outcome(stored("files").get(await visit.disguise(named(key))));
  return encrypted && new File([await visit.decrypt(encrypted)], file.name);
}

export const put = (key, value) => change([[named(key), value]]);

/** Removes every record whose key passes the test. */
export function remove(test) {
  const keys = [...records.keys()].filter((key) => test(JSON.parse(key)));
  return change(keys.map((key) => [key, undefined]));
}

function remember(entries) {
  for (const [key, value] of entries) value === undefined ? records.delete(key) : records.set(key, value);
}

/** Resolves to whether the change reached the disk. */
async function change(entries) {
  remember(entries);
  otherTabs?.postMessage(entries);
  unfinished++;
  const written = entries.map(([key, value]) => {
    const attempt = () => write(key, value).then(() => true, () => fail() && false);
    return value instanceof File ? (lastFile = lastFile.then(attempt)) : attempt();
  });
  const isWhole = (await Promise.all(written)).every(Boolean);
  unfinished--;
  return isWhole;
}

async function write(key, value) {
  const isFile = value instanceof File;
  const plain = isFile ? { name: value.name } : value;
  const [id, record, file] = await Promise.all([
    visit.disguise(key),
    value !== undefined && visit.encrypt(new TextEncoder().encode(JSON.stringify([key, plain]))),
    isFile && value.arrayBuffer().then(visit.encrypt),
  ]);
  // A later change has overtaken this one.
  if (records.get(key) !== value) return;
  await new Promise((resolve, reject) => {
    const transaction = database.transaction(["records", "files"], "readwrite");
    for (const [shelf, content] of Object.entries({ records: record, files: file })) {
      content ? transaction.objectStore(shelf).put(content, id) : transaction.objectStore(shelf).delete(id);
    }
    transaction.oncomplete = resolve;
    transaction.onabort = reject;
    transaction.commit();
  });
  if (isFile && records.get(key) === value) records.set(key, plain);
}

addEventListener("beforeunload", (event) => unfinished && event.preventDefault());
