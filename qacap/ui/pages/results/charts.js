// plotly.js is 5 MB, so neither it nor a chart is fetched until that chart is nearly on screen.
let plotly;

function loadPlotly() {
  const script = Object.assign(document.createElement("script"), { src: "/page-plotly.js" });
  document.head.append(script);
  return new Promise((onload, onerror) => Object.assign(script, { onload, onerror }));
}

async function get(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

async function draw(chart) {
  try {
    const [response] = await Promise.all([get(chart.dataset.source), (plotly ??= loadPlotly())]);
    const { data, layout } = await response.json();
    await Plotly.newPlot(chart, data, layout, { displayModeBar: false, responsive: true });
  } catch {
    plotly = window.Plotly;
    chart.textContent = "This chart could not be fetched. Reload the page to try again.";
  }
}

const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearScreen.unobserve(target);
      draw(target);
    }
  },
  { rootMargin: "400px" },
);

function drawWhenSeen(part) {
  for (const chart of part.querySelectorAll("[data-source]")) nearScreen.observe(chart);
}

document.addEventListener("change", async ({ target: choice }) => {
  const address = choice.value;
  const html = await get(address)
    .then((response) => response.text())
    .catch(() => '<p class="message error" role="alert">The server did not reply. Try again.</p>');
  if (choice.value !== address) return;
  const place = document.getElementById(choice.getAttribute("aria-controls"));
  place.innerHTML = html;
  drawWhenSeen(place);
});

// The figure is drawn anew, at one size and on white, whatever the window and the theme are.
document.addEventListener("click", async ({ target: button }) => {
  const { format } = button.dataset;
  if (!format) return;
  const { source } = button.closest(".chart-with-links").querySelector("[data-source]").dataset;
  const status = button.parentElement.querySelector("[role=status]");
  status.textContent = "";
  try {
    const [response] = await Promise.all([get(source), (plotly ??= loadPlotly())]);
    const { data, layout } = await response.json();
    const figure = { data, layout: { ...layout, paper_bgcolor: "white", font: { color: "black", size: 14 } } };
    const filename = `qacap${source.replaceAll("/", "-")}`;
    await Plotly.downloadImage(figure, { format, filename, width: 560, height: 380, scale: format === "png" ? 4 : 1 });
  } catch {
    plotly = window.Plotly;
    status.textContent = "The server did not reply. Try again.";
  }
});

drawWhenSeen(document);
