// Gradio gives every page one title, and the language of the browser rather than of the text.
const title = `${document.querySelector(".site [aria-current]").textContent}: qacap`;

function mend() {
  if (document.title !== title) document.title = title;
  if (document.documentElement.lang !== "en") document.documentElement.lang = "en";
  // Read label by label, a chart is noise. Its finding and table are beside it.
  for (const chart of document.querySelectorAll(".chart:not([role])")) {
    chart.setAttribute("role", "img");
    chart.setAttribute("aria-label", "Chart, whose finding and table are beside it");
  }
}
new MutationObserver(mend).observe(document.documentElement, { subtree: true, childList: true });
mend();
