// A random name for this browser, so that a changed answer replaces the earlier one after a reload.
let rater = crypto.getRandomValues(new Uint32Array(4)).join("-");
try {
  rater = localStorage.getItem("qacap-rater") ?? rater;
  localStorage.setItem("qacap-rater", rater);
} catch {
  // Storage is blocked, so the name lasts as long as the page.
}

element.addEventListener("submit", (event) => {
  event.preventDefault();
  const answers = Object.fromEntries(new FormData(event.target));
  trigger("submit", { form: { ...answers, rater, shown: event.target.dataset.view } });
});

// Gradio patches the form in place, which would carry answers and consent over to new captions.
let judged;
watch("value", () => {
  const form = element.querySelector("form");
  if (form?.dataset.view !== judged) form?.reset();
  judged = form?.dataset.view;
});
