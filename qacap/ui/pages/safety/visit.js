// Which stored review is this tab's, and the key that it is encrypted with.
// No script can be relied on to run as a tab closes, so the review cannot be erased then. Instead
// its key is in the tab's sessionStorage, which the browser drops. To keep a review is to keep its key.
const PREFIX = "qacap-safety-review";
// A browser can restore a closed tab with its sessionStorage, so time away ends a visit too.
const LONGEST_ABSENCE_MS = 8 * 60 * 60 * 1000;
const HEARTBEAT_MS = 60 * 1000;
const IV_BYTES = 12;
let own, cipherKey;

const read = (storage, name) => JSON.parse(storage.getItem(name));
const random = (length) => crypto.getRandomValues(new Uint8Array(length));
const reviews = () =>
  Object.keys(localStorage)
    .filter((name) => name.startsWith(`${PREFIX} `))
    .map((name) => ({ name, ...read(localStorage, name) }));
const kept = () => reviews().find(({ secret }) => secret);

export const isKept = () => Boolean(own && read(localStorage, own.name)?.secret);

function note(keep = isKept()) {
  localStorage.setItem(own.name, JSON.stringify({ seen: Date.now(), secret: keep ? own.secret : undefined }));
}

export function keep(wanted) {
  if (!own) throw new Error("This browser does not let the page keep anything.");
  if (wanted && kept() && !isKept()) {
    throw new Error("This browser already keeps another review. Open Safety in a new tab to see or discard it.");
  }
  note(wanted);
  if (wanted) navigator.storage?.persist();
}

/** Erases what ended visits left, and returns the name of this visit's database. */
export async function begin() {
  const earlier = read(sessionStorage, PREFIX);
  for (const { name, seen, secret } of reviews()) {
    const wasPutToSleep = name === earlier?.name && document.wasDiscarded;
    if (secret || wasPutToSleep || Date.now() - seen < LONGEST_ABSENCE_MS) continue;
    indexedDB.deleteDatabase(name);
    localStorage.removeItem(name);
  }
  const fresh = { name: `${PREFIX} ${random(8).join("-")}`, secret: [...random(32)] };
  own = earlier && localStorage.getItem(earlier.name) ? earlier : (kept() ?? fresh);
  sessionStorage.setItem(PREFIX, JSON.stringify(own));
  note();
  setInterval(() => note(), HEARTBEAT_MS);
  addEventListener("pagehide", () => note());
  // Browsers offer no cipher to a page that came over plain HTTP from another machine.
  const uses = ["encrypt", "decrypt"];
  cipherKey = await crypto.subtle?.importKey("raw", Uint8Array.from(own.secret), "AES-GCM", false, uses);
  return own.name;
}

/** Stands for a record's key, which holds a photo's name. */
export async function disguise(key) {
  return cipherKey ? crypto.subtle.digest("SHA-256", new TextEncoder().encode(`${own.secret} ${key}`)) : key;
}

export async function encrypt(bytes) {
  const iv = random(IV_BYTES);
  return { iv, bytes: cipherKey ? await crypto.subtle.encrypt({ name: "AES-GCM", iv }, cipherKey, bytes) : bytes };
}

export async function decrypt({ iv, bytes }) {
  return cipherKey ? crypto.subtle.decrypt({ name: "AES-GCM", iv }, cipherKey, bytes) : bytes;
}
