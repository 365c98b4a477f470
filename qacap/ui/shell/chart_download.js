// Makes the buttons of shell/chart_download.html work. `figureOf(chart)` gives a chart's plotly
// `data` and `layout`, which are drawn anew at one size and on white, whatever the window and theme.
export function offerDownloads(figureOf) {
  document.addEventListener("click", async ({ target: button }) => {
    const { format } = button.dataset;
    if (!format) return;
    const chart = button.closest(".chart-with-links").querySelector(".chart");
    const status = button.parentElement.querySelector("[role=status]");
    status.textContent = "";
    try {
      const { data, layout } = await figureOf(chart);
      const margin = { ...layout.margin, l: 75, b: 70 };
      const printed = { ...layout, margin, paper_bgcolor: "white", font: { color: "black", size: 14 } };
      const filename = `qacap-${button.parentElement.dataset.name}`;
      const size = { width: 560, height: layout.height + 60, scale: format === "png" ? 4 : 1 };
      await Plotly.downloadImage({ data, layout: printed }, { format, filename, ...size });
    } catch {
      status.textContent = "The server did not reply. Try again.";
    }
  });
}
