element.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  trigger("select", { name: button.value });
  // On a phone the captions are below the controls. Keyboard users keep their place.
  const status = document.getElementById("compare-status");
  if (event.detail && status.getBoundingClientRect().top > innerHeight) status.scrollIntoView();
});
