// Arrow keys change a control many times in a row, and each answer is spoken, so wait for a pause.
const PAUSE_MS = 250;
let timer;

element.addEventListener("input", ({ target }) => {
  const { withhold_below: low, show_from: high, error_rate: rate } = target.form.elements;
  if (low.valueAsNumber > high.valueAsNumber) low.value = high.value = target.value;
  for (const slider of [low, high]) {
    slider.disabled = rate.value !== "";
    element.querySelector(`[data-value-of=${slider.name}]`).textContent = slider.value;
  }
  clearTimeout(timer);
  timer = setTimeout(() => target.form.requestSubmit(), PAUSE_MS);
});

element.addEventListener("submit", (event) => {
  event.preventDefault();
  trigger("submit", { form: Object.fromEntries(new FormData(event.target)) });
});
