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

document.addEventListener("swapped", () => window.speechSynthesis?.cancel());
// Browsers load their voices when first asked.
ownVoice();
