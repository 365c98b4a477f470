element.addEventListener("click", (event) => {
  const noise = document.getElementById("noise-form");
  if (event.target.closest("button") && noise.reportValidity()) {
    trigger("submit", { form: Object.fromEntries(new FormData(noise)) });
  }
});
