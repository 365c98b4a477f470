// The review, kept in this browser until its owner discards it. The server keeps none of it.
// Each fact is a record of its own, so two tabs never overwrite each other's work.
const FORMAT_VERSION = 1;
const records = new Map();
const otherTabs = new BroadcastChannel("qacap-safety-review");
const named = (key) => JSON.stringify(key);
let database;

/** Fires "change" when another tab changed the review, and "failure" when it cannot be kept. */
export const news = new EventTarget();
const fail = () => news.dispatchEvent(new Event("failure"));

const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

export async function open() {
  try {
    const opening = indexedDB.open("qacap-safety-review", FORMAT_VERSION);
    opening.onupgradeneeded = () => opening.result.createObjectStore("records");
    database = await outcome(opening);
    const stored = database.transaction("records").objectStore("records");
    const [keys, values] = await Promise.all([stored.getAllKeys(), stored.getAll()].map(outcome));
    keys.forEach((key, place) => records.set(key, values[place]));
  } catch {
    fail();
  }
}

export const get = (...key) => records.get(named(key));

export const all = (kind) =>
  [...records].filter(([key]) => key.startsWith(`["${kind}",`)).map(([, value]) => value);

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
function change(entries) {
  remember(entries);
  otherTabs.postMessage(entries);
  return new Promise((resolve, reject) => {
    const transaction = database.transaction("records", "readwrite");
    const stored = transaction.objectStore("records");
    for (const [key, value] of entries) value === undefined ? stored.delete(key) : stored.put(value, key);
    transaction.oncomplete = () => resolve(true);
    transaction.onabort = reject;
    transaction.commit();
  }).catch(() => fail() && false);
}

otherTabs.onmessage = ({ data }) => {
  remember(data);
  news.dispatchEvent(new Event("change"));
};
