const send = (form) => trigger("submit", { form: Object.fromEntries(new FormData(form)) });

element.addEventListener("submit", (event) => {
  event.preventDefault();
  send(event.target);
});

// A form with no button is sent whenever it changes.
element.addEventListener("change", ({ target }) => {
  if (!target.form.querySelector("button")) send(target.form);
});

// Gradio patches a form in place, so ticks would stay behind when rows move or captions change.
let view;
watch("value", () => {
  const form = element.querySelector("form");
  if (form && (!form.dataset.view || form.dataset.view !== view)) form.reset();
  view = form?.dataset.view;
});
