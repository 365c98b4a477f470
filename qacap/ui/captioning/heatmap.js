// Every word brings its heatmap with it, so choosing one needs no server.
const chosenWord = () => element.querySelector(".word :checked");

function showHeatmap() {
  if (!element.querySelector(".looked")) return;
  const { heatmap, looked } = chosenWord()?.dataset ?? {};
  element.querySelector(".heatmap").style.backgroundImage = heatmap ? `url("${heatmap}")` : "";
  element.querySelector(".looked p").textContent = looked ?? "";
  element.querySelector(".looked button").hidden = !heatmap;
}

function clearWord() {
  if (chosenWord()) chosenWord().checked = false;
  showHeatmap();
}

element.addEventListener("change", ({ target }) => {
  showHeatmap();
  // The photo now sticks to the top of the screen, where it may cover the word.
  const [word, photo] = [target, element.querySelector(".stage")].map((each) => each.getBoundingClientRect());
  if (word.left < photo.right && word.top < photo.bottom) scrollBy(0, word.top - photo.bottom - 8);
});

element.addEventListener("click", ({ target }) => {
  if (!target.closest(".looked button")) return;
  chosenWord().focus();
  clearWord();
});

// Gradio patches this part in place: it closes what was open, and leaves a word chosen.
const opened = new Set();
let shownView = element.querySelector("[data-view]")?.dataset.view;

element.addEventListener("click", ({ target }) => {
  const details = target.closest("summary")?.parentElement;
  if (!details) return;
  opened[details.open ? "delete" : "add"](details.className);
  if (details.open && details.contains(chosenWord())) clearWord();
});

watch("value", () => {
  for (const details of element.querySelectorAll("details")) details.open = opened.has(details.className);
  const view = element.querySelector("[data-view]")?.dataset.view;
  if (view === shownView) showHeatmap();
  else clearWord();
  shownView = view;
});
