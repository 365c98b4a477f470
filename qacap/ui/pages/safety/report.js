// The saved report: the server's page about the system, with the review filled in here.
import { request } from "./server.js";

const copyOf = (id) => document.getElementById(id).cloneNode(true);

function withoutControls(list, withPhotos) {
  for (const box of list.querySelectorAll("input")) {
    const mark = document.createElement("p");
    mark.append(Object.assign(document.createElement("strong"), { textContent: "Marked wrong." }));
    box.closest(".buttons").replaceWith(box.checked ? mark : "");
  }
  for (const each of list.querySelectorAll(withPhotos ? "button" : "button, img")) each.remove();
  for (const card of list.children) delete card.dataset.photo;
  return list;
}

export async function saveReport(query, { rows, failed, waiting }, withPhotos) {
  // Copied first, so that the figures agree with each other however long the server takes.
  const parts = [copyOf("own-shares"), ...["failed", "described"].map((id) => withoutControls(copyOf(id), withPhotos))];
  const fields = {
    ...query,
    photos: rows.length + failed.length + waiting.length,
    waiting: waiting.length,
    weights: [...new Set(rows.map(({ answer }) => answer.weights))].join(" "),
  };
  const report = new DOMParser().parseFromString(await request("/safety/report", fields), "text/html");
  report.getElementById("review").append(...parts);
  const file = new Blob(["<!doctype html>\n", report.documentElement.outerHTML], { type: "text/html" });
  const link = Object.assign(document.createElement("a"), { download: "qacap-safety-report.html" });
  link.href = URL.createObjectURL(file);
  link.click();
}
