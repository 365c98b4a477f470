// A review in format 1 was not encrypted, was always kept, and had one set of photos for all systems.
import * as store from "./store.js";
import * as visit from "./visit.js";

let database;
const shelf = (mode) => database.transaction("records", mode).objectStore("records");

/** An audit gets the photos that its app has an answer for. All of them stay in the review too. */
function upgraded(old) {
  const uploads = new Map(old.filter(([[kind]]) => kind === "system").map(([, each]) => [each.key, each]));
  const photos = new Map(old.filter(([[kind]]) => kind === "photo").map(([, each]) => [each.id, each]));
  const auditOf = (system) => (uploads.has(system) ? `upload ${uploads.get(system).file.name}` : system);
  const member = (id, audit) => [["photo", id, audit], { ...photos.get(id), audit }];
  return old.flatMap(([key, value]) => {
    const [kind, id, system] = key;
    if (kind === "photo") return [member(id, "")];
    if (kind === "answer" && value.is_ready_made && photos.has(id)) return [[key, value], member(id, auditOf(system))];
    if (kind !== "system") return [[key, value]];
    const { file, ...rest } = value;
    return [[key, { ...rest, audit: auditOf(id), fileName: file.name }], [["file", auditOf(id)], file]];
  });
}

export const erase = () => database && store.outcome(shelf("readwrite").clear());

/** Moves such a review into this visit's. It is erased from its old place only once all of it is stored. */
export async function takeOver() {
  try {
    const opening = indexedDB.open("qacap-safety-review", 1);
    opening.onupgradeneeded = () => opening.transaction.abort();
    database = await store.outcome(opening);
  } catch {
    return;
  }
  const records = shelf();
  const [keys, values] = await Promise.all([records.getAllKeys(), records.getAll()].map(store.outcome));
  const old = upgraded(keys.map((key, place) => [JSON.parse(key), values[place]]));
  if (old.some(([[kind]]) => kind !== "settings")) visit.keep(true);
  const written = old.filter(([key]) => store.get(...key) === undefined).map((each) => store.put(...each));
  if ((await Promise.all(written)).every(Boolean)) await erase();
}
