document.addEventListener("click", ({ target }) => {
  const id = target.closest("[data-speaks]")?.dataset.speaks;
  if (!id) return;
  const speech = new SpeechSynthesisUtterance(document.getElementById(id).textContent);
  speech.lang = "en-GB";
  // A voice on the device, where there is one: the others send the text away.
  const voices = speechSynthesis.getVoices();
  speech.voice = voices.find((each) => each.localService && each.lang.startsWith("en")) ?? null;
  speech.onerror = ({ error }) => {
    if (error === "interrupted" || error === "canceled") return;
    document.getElementById("problem").textContent = "This browser has no voice to read aloud with.";
  };
  speechSynthesis.cancel();
  speechSynthesis.speak(speech);
});

document.addEventListener("swapped", () => speechSynthesis.cancel());
// Browsers load their voices when first asked.
speechSynthesis.getVoices();
