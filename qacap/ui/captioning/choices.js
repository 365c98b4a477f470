// The form of choices is the page's whole state. Other parts of the page call its `read` and `send`.
const form = element.querySelector("form");
const fields = form.elements;
const STORAGE_KEY = `qacap-choices ${location.pathname}`;
// Arrow keys change a control many times in a row, so after a key, wait for a pause.
const PAUSE_MS = 600;
let turn = 0;
let answeredTurn;
let timer;
let byKeyboard = false;
// How to send the visitor's own photo, kept so that it can be sent again if the server has lost it.
let ownPhoto;

const values = () => Object.fromEntries(new FormData(form));

function say(text, kind) {
  const line = Object.assign(document.createElement("p"), { className: `message ${kind}`, textContent: text });
  element.querySelector("#choices-status").replaceChildren(...(text ? [line] : []));
  if (kind === "error") line.scrollIntoView({ block: "nearest" });
}

function remember() {
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ values: values(), notes: { ...form.dataset } }));
  } catch {
    // Storage is blocked, so the choices last as long as the page.
  }
}

function remembered() {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  } catch {
    return null;
  }
}

form.markIfStale = () => {
  const isStale = document.getElementById("shown")?.dataset.turn !== String(turn);
  // A late reply to earlier choices has covered the right one, so ask again.
  if (isStale && answeredTurn === turn) form.send(trigger);
  answeredTurn = isStale ? undefined : turn;
  return form.closest("#comparison").toggleAttribute("data-stale", isStale);
};

function changed() {
  turn++;
  element.querySelector("#about-pair").textContent = fields.pair.selectedOptions[0]?.dataset.about;
  form.dispatchEvent(new Event("refresh"));
  form.markIfStale();
  remember();
}

function setField(field, value) {
  field.value = value;
  if (field.type !== "range" || field.valueAsNumber === Number(value)) return;
  // A slider rounds to its steps, and a severity that was drawn for a photo lies between them.
  field.step = "any";
  field.value = value;
}

function setChoices(choices) {
  for (const [name, value] of Object.entries(choices)) if (fields[name]) setField(fields[name], value);
  if (!fields.pair.value) fields.pair.selectedIndex = 0;
  changed();
}

async function upload(photo) {
  say("Uploading the photo…", "busy");
  const { path, error } = await (photo.sending ??= photo.send());
  photo.sending = null;
  say("");
  if (photo === ownPhoto) fields.path.value = path ?? "";
  remember();
  return error;
}

// Throws if the server is out of reach. Were Gradio to find that out, it would reload the page.
async function serverHas(path) {
  const address = path ? `/gradio_api/file=${encodeURIComponent(path)}` : "/page-assets/qacap.css";
  const { ok, status } = await fetch(address, { method: "HEAD", cache: "no-store" });
  if (status >= 500) throw new Error("the server is down");
  return ok;
}

form.read = async () => {
  const photo = ownPhoto;
  const isThere = (await serverHas(fields.path.value)) && fields.path.value;
  const error = photo && !isThere ? await upload(photo) : undefined;
  if (error) await serverHas();
  return { ...values(), turn, error: photo === ownPhoto ? error : undefined };
};

form.send = async (triggerEvent, more = {}) => {
  const asked = turn;
  try {
    const choices = await form.read();
    say("");
    if (asked === turn) triggerEvent("submit", { form: { ...choices, ...more } });
  } catch {
    say("The server did not reply. Your choices are still here: try again.", "error");
  }
};

// On a phone the captions and the controls do not fit on one screen. Keyboard users keep their place.
function showCaptions() {
  const heading = document.getElementById("shown");
  const { top } = heading.getBoundingClientRect();
  if (!byKeyboard && (top < 0 || top > innerHeight / 2)) heading.scrollIntoView();
}

// The keys that type a question on a phone are on its screen.
element.addEventListener("keydown", ({ target }) => {
  byKeyboard = !(target.name === "question" && matchMedia("(pointer: coarse)").matches);
});
// The second click of a double click would queue behind the first.
element.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.type === "submit") event.preventDefault();
});
element.addEventListener("pointerdown", () => (byKeyboard = false));
form.addEventListener("input", ({ target }) => target.name && changed());

form.addEventListener("change", ({ target }) => {
  if (!target.name || target.matches("textarea, [type=text]")) return;
  changed();
  clearTimeout(timer);
  if (!fields.example.value && !fields.file_name.value) return;
  timer = setTimeout(() => form.requestSubmit(), byKeyboard ? PAUSE_MS : 0);
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  clearTimeout(timer);
  if (event.submitter) showCaptions();
  form.send(trigger);
});

// After a reload, or Back, the page is as the visitor left it. This waits for the page's own scripts.
queueMicrotask(() => {
  const earlier = remembered();
  if (earlier) {
    Object.assign(form.dataset, earlier.notes);
    setChoices(earlier.values);
  }
  form.dispatchEvent(new Event("opened"));
  if (fields.example.value || fields.file_name.value) {
    if (earlier || "unanswered" in form.dataset) form.requestSubmit();
  }
});
