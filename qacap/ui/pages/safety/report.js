// The saved report: the server's page about the system, with the review filled in here.
import { request } from "./server.js";

const copyOf = (id) => document.getElementById(id).cloneNode(true);

function withoutControls(list, withPhotos) {
  for (const box of list.querySelectorAll("input")) {
    const [mark, note] = [document.createElement("p"), box.closest("li").querySelector("textarea")];
    mark.className = "lines";
    mark.append(Object.assign(document.createElement("strong"), { textContent: "Marked wrong." }), ` ${note.value}`);
    box.closest(".buttons").replaceWith(box.checked ? mark : "");
    note.closest("label").remove();
  }
  for (const each of list.querySelectorAll(withPhotos ? "button, [hidden]" : "button, [hidden], img")) each.remove();
  for (const card of list.children) delete card.dataset.photo;
  return list;
}

export async function saveReport(query, { rows, failed, waiting, counts, isAudit }, withPhotos) {
  // An app's makers are not told the names of photos that it was never shown.
  const lists = isAudit ? ["described"] : ["failed", "described"];
  // Copied first, so that the figures agree with each other however long the server takes.
  const parts = [copyOf("own-shares"), ...lists.map((id) => withoutControls(copyOf(id), withPhotos))];
  parts[0].ariaLabel = parts[0].querySelector("caption").textContent = "The photos, by outcome";
  parts.at(-1).ariaLabel = "Each photo";
  const fields = {
    ...query,
    ...Object.fromEntries(counts.flatMap(({ outcome, count, wrong }) => [[outcome, count], [`${outcome} wrong`, wrong]])),
    photos: rows.length + waiting.length + (isAudit ? 0 : failed.length),
    waiting: waiting.length,
    unused: failed.length,
    weights: [...new Set(rows.map(({ answer }) => answer.weights))].join(" "),
  };
  const report = new DOMParser().parseFromString(await request("/safety/report", fields), "text/html");
  report.getElementById("review").append(...parts);
  const file = new Blob(["<!doctype html>\n", report.documentElement.outerHTML], { type: "text/html" });
  const link = Object.assign(document.createElement("a"), { download: `qacap-${isAudit ? "audit" : "safety"}-report.html` });
  link.href = URL.createObjectURL(file);
  link.click();
}
