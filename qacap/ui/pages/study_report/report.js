import { offerDownloads } from "../shell/chart_download.js";

const figureOf = (chart) => JSON.parse(chart.dataset.figure);

offerDownloads(figureOf);
for (const chart of document.querySelectorAll(".chart")) {
  const { data, layout } = figureOf(chart);
  Plotly.newPlot(chart, data, layout, { displayModeBar: false, responsive: true });
}
