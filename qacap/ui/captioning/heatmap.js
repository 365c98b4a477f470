// Every word brings its heatmap with it, so choosing one needs no server.
function show(word) {
  const { heatmap, looked } = word?.dataset ?? {};
  element.querySelector(".heatmap").style.backgroundImage = heatmap ? `url("${heatmap}")` : "";
  element.querySelector(".looked p").textContent = looked ?? "";
  element.querySelector(".looked button").hidden = !heatmap;
}

element.addEventListener("change", (event) => show(event.target));

element.addEventListener("click", (event) => {
  if (!event.target.closest(".looked button")) return;
  const word = element.querySelector("input:checked");
  word.checked = false;
  word.focus();
  show(null);
});
