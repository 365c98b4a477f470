// A random name for each person at this browser, so that a changed answer replaces their earlier
// one after a reload. The names are stored with spaces between them, and the last is in use.
const newName = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
let names = [newName()];
// What was typed or ticked, by the captions that it is about. It is back whenever they are.
let drafts = {};
try {
  names = localStorage.getItem("qacap-rater")?.split(" ") ?? names;
  localStorage.setItem("qacap-rater", names.join(" "));
  drafts = JSON.parse(sessionStorage.getItem("qacap-drafts")) ?? {};
} catch {
  // Storage is blocked, so both last as long as the page.
}

const currentForm = () => element.querySelector("form");
const answersIn = (form) => Object.fromEntries(new FormData(form));
let shownView;
let latest = 0;

function storeDrafts() {
  try {
    sessionStorage.setItem("qacap-drafts", JSON.stringify(drafts));
  } catch {
    // As above.
  }
}

function fillIn(form) {
  const draft = drafts[form.dataset.view] ?? {};
  for (const field of form.querySelectorAll("[name]")) {
    if (field.matches("[type=radio], [type=checkbox]")) field.checked = draft[field.name] === field.value;
    else field.value = draft[field.name] ?? "";
  }
}

function say(text, kind) {
  const line = Object.assign(document.createElement("p"), { className: `message ${kind}`, textContent: text });
  document.getElementById("judgement-status")?.replaceChildren(...(text ? [line] : []));
  if (kind === "error") line.scrollIntoView({ block: "nearest" });
}

// Gradio patches the form in place, which would carry answers and consent over to new captions.
function followCaptions() {
  const form = currentForm();
  if (form?.dataset.view === shownView) return;
  shownView = form?.dataset.view;
  say("");
  if (form) fillIn(form);
}
watch("value", followCaptions);
followCaptions();

// "Saved" is true only of the answers that were sent.
element.addEventListener("input", ({ target: { form } }) => {
  drafts[form.dataset.view] = answersIn(form);
  storeDrafts();
  say("");
});

async function post(address, readFields, failed) {
  try {
    const body = new URLSearchParams({ rater: names.at(-1), ...(await readFields()) });
    const { kind, text } = await (await fetch(address, { method: "POST", body })).json();
    if (text) return { kind, text };
  } catch {
    // No reply, or a proxy's error page.
  }
  return { kind: "error", text: `${failed}: the server did not reply. Try again.` };
}

element.addEventListener("submit", async (event) => {
  event.preventDefault();
  const choices = document.getElementById("choices");
  const outOfDate = "Not saved: these captions are for your earlier choices. Ask for new ones first.";
  if (choices.markIfStale()) return say(outOfDate, "error");
  const [turn, shown, answers] = [++latest, event.target.dataset.view, answersIn(event.target)];
  say("Saving…", "busy");
  const readFields = async () => {
    const { error, ...chosen } = await choices.read();
    return { ...chosen, ...answers, shown, error: error ?? "" };
  };
  const { kind, text } = await post("/judgements", readFields, "Not saved");
  if (turn !== latest) return;
  const isSame = shown === shownView && JSON.stringify(answers) === JSON.stringify(answersIn(currentForm()));
  if (!isSame) say(`Of your earlier answers, and not those now on the page: ${text}`, kind);
  else say(kind === "error" ? `${text} Your answers are still here.` : text, kind);
});

function startAsSomeoneElse() {
  latest++;
  names.push(newName());
  drafts = {};
  storeDrafts();
  try {
    localStorage.setItem("qacap-rater", names.join(" "));
  } catch {
    // As above.
  }
  if (currentForm()) fillIn(currentForm());
  say("From now on, judgements at this computer are yours. The earlier ones stay as they are.", "done");
}

document.addEventListener("click", async ({ target }) => {
  if (target.id === "other-judge") return startAsSomeoneElse();
  if (target.id !== "remove-photos") return;
  latest++;
  say("Removing…", "busy");
  const { kind, text } = await post("/judgements/remove-photos", () => ({ rater: names.join(" ") }), "Not removed");
  if (kind === "done") {
    for (const draft of Object.values(drafts)) delete draft.keep_photo;
    storeDrafts();
    if (currentForm()) fillIn(currentForm());
  }
  say(text, kind);
});
