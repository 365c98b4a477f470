element.addEventListener("submit", (event) => {
  event.preventDefault();
  document.getElementById("choices").send(trigger, Object.fromEntries(new FormData(event.target)));
});

// Gradio patches the form in place, which would carry consent over to another photo.
let agreedFor = element.querySelector("form")?.dataset.view;
watch("value", () => {
  const form = element.querySelector("form");
  if (form?.dataset.view !== agreedFor) form?.reset();
  agreedFor = form?.dataset.view;
});
