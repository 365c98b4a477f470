// Arrow keys change a control many times in a row, so wait for a pause.
const PAUSE_MS = 600;
let timer;

element.addEventListener("input", () => {
  const { kind, severity, seed } = element.querySelector("form").elements;
  element.querySelector("#severity-value").textContent = severity.value;
  for (const control of [severity, seed]) control.disabled = kind.value === "none";
});

element.addEventListener("change", (event) => {
  clearTimeout(timer);
  timer = setTimeout(() => {
    if (document.querySelector("#photo img")) event.target.form.requestSubmit();
  }, PAUSE_MS);
});

element.addEventListener("submit", (event) => {
  event.preventDefault();
  clearTimeout(timer);
  trigger("submit", { form: Object.fromEntries(new FormData(event.target)) });
});
