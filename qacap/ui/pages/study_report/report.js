for (const chart of document.querySelectorAll(".chart")) {
  const { data, layout } = JSON.parse(chart.dataset.figure);
  Plotly.newPlot(chart, data, layout, { displayModeBar: false, responsive: true });
}
