element.addEventListener("change", ({ target }) => {
  if (target.name !== "pair") return;
  element.querySelector("#about-pair").textContent = target.selectedOptions[0].dataset.about;
});

element.addEventListener("submit", (event) => {
  event.preventDefault();
  trigger("submit", { form: Object.fromEntries(new FormData(event.target)) });
});
