// Each description has an address of its own, so that a reload or Back shows it again.
let shown = location.pathname;
document.addEventListener("swapped", () => {
  shown = document.querySelector("[data-address]").dataset.address;
  if (shown !== location.pathname) history.pushState(null, "", shown);
});

addEventListener("popstate", () => location.pathname !== shown && location.reload());
// A page that the browser kept for Back may show a photo that has since been erased.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
