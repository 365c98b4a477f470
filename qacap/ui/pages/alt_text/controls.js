// An example brings its own text. That leaves with the example, and never replaces the visitor's.
form.addEventListener("photo", ({ detail: example }) => {
  const text = fields.context.value;
  if (text.trim() && text !== form.dataset.lentContext) return;
  fields.context.value = form.dataset.lentContext = example?.dataset.context ?? "";
});
