// Each answer has an address of its own, so that a reload or Back shows it again.
let shown = location.pathname;
document.addEventListener("swapped", () => {
  const { address, erased } = document.querySelector("[data-address]").dataset;
  shown = address;
  if (shown !== location.pathname) history.pushState(null, "", shown);
  if (erased !== undefined) forgetDrafts();
  window.speechSynthesis?.cancel();
});

function forgetDrafts() {
  try {
    for (const key of Object.keys(sessionStorage)) if (key.startsWith("qacap-drafts /preview")) sessionStorage.removeItem(key);
  } catch {
    // Storage is blocked, so it holds none.
  }
}

addEventListener("popstate", () => location.pathname !== shown && location.reload());
// A page that the browser kept for Back may show a photo that has since been erased.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// Taking the photo is the one press, so it is sent at once, in place of any file that was chosen.
document.addEventListener("change", ({ target }) => {
  if (target.id !== "camera" || !target.files.length) return;
  target.form.elements.photo.value = "";
  target.form.requestSubmit(target.form.elements.own);
});

// After a failure, the next photo may have the same name, which would not count as a change.
document.addEventListener("click", ({ target }) => {
  if (target.id === "camera") target.value = "";
});

// Someone who asks for an example does not mean to send their own photo.
document.addEventListener("formdata", ({ formData }) => {
  if (!formData.has("own")) for (const name of ["photo", "camera"]) formData.delete(name);
});

// Only a voice on the device is used. The others send the text to the browser's maker.
function ownVoice() {
  const voices = window.speechSynthesis?.getVoices() ?? [];
  const english = voices.filter((each) => each.localService && /^en/i.test(each.lang));
  return english.find((each) => each.default) ?? english[0];
}

function sayThereIsNoVoice() {
  document.getElementById("problem").textContent =
    "This device has no English voice of its own, so nothing was read aloud. " +
    "A screen reader can read the text.";
}

document.addEventListener("click", ({ target }) => {
  const id = target.closest("[data-speaks]")?.dataset.speaks;
  if (!id) return;
  const voice = ownVoice();
  if (!voice) return sayThereIsNoVoice();
  const speech = new SpeechSynthesisUtterance(document.getElementById(id).innerText);
  Object.assign(speech, { voice, lang: voice.lang });
  speech.onerror = ({ error }) => ["interrupted", "canceled"].includes(error) || sayThereIsNoVoice();
  speechSynthesis.cancel();
  speechSynthesis.speak(speech);
});

// Browsers load their voices when first asked.
ownVoice();
