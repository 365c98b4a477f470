element.addEventListener("submit", (event) => {
  event.preventDefault();
  document.getElementById("choices").send(trigger, Object.fromEntries(new FormData(event.target)));
});

// Gradio patches the form in place, which would carry consent over to another photo.
let agreedFor = element.querySelector("form")?.dataset.view;
watch("value", () => {
  const form = element.querySelector("form");
  if (form?.dataset.view !== agreedFor) form?.reset();
  agreedFor = form?.dataset.view;
});

// The link is the only way to a person's answer, and to take the photo back, so it outlasts a reload.
const SENT_KEY = "qacap-sent-to-a-person";
try {
  const sent = new Set(JSON.parse(sessionStorage.getItem(SENT_KEY)));
  for (const [place, href] of [...sent].entries()) {
    const textContent = `Photo ${place + 1} that you sent to a person: see the answer, or take it back`;
    const link = Object.assign(document.createElement("a"), { href, textContent, target: "_blank", rel: "noreferrer" });
    element.before(document.createElement("p").appendChild(link).parentElement);
  }
  new MutationObserver(() => {
    const href = document.querySelector("#hand-over-status a")?.href;
    if (href && !sent.has(href)) sessionStorage.setItem(SENT_KEY, JSON.stringify([...sent.add(href)]));
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["href"] });
} catch {
  // Storage is blocked, so the link lasts as long as the page.
}
