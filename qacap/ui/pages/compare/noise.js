element.addEventListener("input", () => {
  const { kind, severity, seed, pair } = element.querySelector("form").elements;
  element.querySelector("#severity-value").textContent = severity.value;
  element.querySelector("#about-pair").textContent = pair.selectedOptions[0].dataset.about;
  for (const control of [severity, seed]) control.disabled = kind.value === "none";
});

// Arrow keys change a control many times in a row, so after a key, wait for a pause.
const PAUSE_MS = 600;
let timer;
let typing = false;
element.addEventListener("keydown", () => (typing = true));
element.addEventListener("pointerdown", () => (typing = false));

element.addEventListener("change", (event) => {
  clearTimeout(timer);
  if (!document.querySelector("#chosen p")) return;
  timer = setTimeout(() => event.target.form.requestSubmit(), typing ? PAUSE_MS : 0);
});

element.addEventListener("submit", (event) => {
  event.preventDefault();
  clearTimeout(timer);
  trigger("submit", { form: Object.fromEntries(new FormData(event.target)) });
});
