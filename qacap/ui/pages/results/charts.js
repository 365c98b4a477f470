import { offerDownloads } from "../shell/chart_download.js";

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

async function figureOf(chart) {
  try {
    const [response] = await Promise.all([get(chart.dataset.source), (plotly ??= loadPlotly())]);
    return await response.json();
  } catch (error) {
    plotly = window.Plotly; // so that the next chart fetches it again, if that is what failed
    throw error;
  }
}

async function draw(chart) {
  try {
    const { data, layout } = await figureOf(chart);
    await Plotly.newPlot(chart, data, layout, { displayModeBar: false, responsive: true });
  } catch {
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

offerDownloads(figureOf);
drawWhenSeen(document);
