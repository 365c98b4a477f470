// Sends forms marked data-swap without leaving the page, so that a failure loses nothing typed.
// Every form also works without this script.
const POLL_MS = 3000;
const TIMEOUT_MS = 30000;
const byId = (id, root = document) => root.getElementById(id);
let sending = false;

async function fetchPage(url, options) {
  const response = await fetch(url, options);
  if ([413, 429].includes(response.status) && response.headers.get("content-type").includes("plain")) {
    throw new RangeError(await response.text());
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // A proxy's error page is no acknowledgement, whatever its status.
  if (!byId("problem", page)) throw new Error("not one of our pages");
  return { response, page };
}

function tell(notice, problem) {
  byId("notice").textContent = notice;
  byId("problem").textContent = problem;
}

function showProblem(form, text, fieldName) {
  tell("", text);
  const field = fieldName && form.querySelector(`[name="${CSS.escape(fieldName)}"]`);
  if (!field) return;
  const holder = (field.matches("[type=radio], [type=checkbox]") && field.closest("fieldset")) || field;
  field.closest("details")?.setAttribute("open", "");
  holder.dataset.describedby = holder.getAttribute("aria-describedby") ?? "";
  holder.setAttribute("aria-describedby", `problem ${holder.dataset.describedby}`);
  if (holder === field) field.setAttribute("aria-invalid", "true");
  field.focus();
  // A field that had the focus already would stay under the message.
  field.scrollIntoView({ block: "nearest" });
}

function clearProblem() {
  tell("", "");
  for (const holder of document.querySelectorAll("[data-describedby]")) {
    holder.setAttribute("aria-describedby", holder.dataset.describedby);
    holder.removeAttribute("aria-invalid");
    delete holder.dataset.describedby;
  }
}

function showPage(page) {
  document.title = page.title;
  document.querySelector("main").replaceWith(page.querySelector("main"));
  const heading = document.querySelector("h1");
  // Where the heading is the same every time, a listener wants the news that is under it.
  const first = byId(heading.dataset.says) ?? heading;
  first.tabIndex = -1;
  first.focus({ preventScroll: true });
  scrollTo(0, 0);
  tell(byId("notice", page).textContent, byId("problem", page).textContent);
  document.dispatchEvent(new Event("swapped"));
}

function send(form, submitter) {
  const url = form.getAttribute("action") ?? location.pathname;
  const fields = new FormData(form, submitter);
  if (form.dataset.busy) {
    tell(form.dataset.busy, "");
    return fetchPage(url, { method: "POST", body: fields });
  }
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  return fetchPage(url, { method: "POST", body: new URLSearchParams(fields), signal });
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!("swap" in form.dataset)) return;
  event.preventDefault();
  if (sending) return;
  sending = true;
  clearProblem();
  try {
    const { response, page } = await send(form, event.submitter);
    const problem = byId("problem", page);
    if (response.redirected) location.assign(response.url);
    // 409 says that things have moved on, and brings the page as it now stands.
    else if (response.ok || response.status === 409) showPage(page);
    else showProblem(form, problem.textContent, problem.dataset.field);
  } catch (error) {
    const silent = "The server did not reply. What you entered is still here: try again.";
    showProblem(form, error instanceof RangeError ? error.message : silent);
  } finally {
    sending = false;
  }
});

// The second click of a double click would land on the next item's button.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

function pressWhenDue() {
  const button = document.querySelector("[data-press-after]");
  if (button) setTimeout(() => button.isConnected && button.click(), 1000 * button.dataset.pressAfter);
}
document.addEventListener("swapped", pressWhenDue);
pressWhenDue();

setInterval(async () => {
  const live = byId("live");
  if (!live || !("poll" in live.dataset)) return;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const { response, page } = await fetchPage(location.pathname, { signal }).catch(() => ({}));
  // A restart signs the operator out, and what is on screen would stay there for ever.
  if (response?.status === 401) return location.reload();
  // The page was swapped meanwhile, so this reply is out of date.
  if (!live.isConnected) return;
  const latest = page && byId("live", page);
  if (!latest) {
    const text = "The server is not replying, so this page may be out of date. It keeps trying.";
    if (live.textContent !== text) live.textContent = text;
    return;
  }
  live.toggleAttribute("data-poll", "poll" in latest.dataset);
  if (latest.innerHTML !== live.innerHTML) live.replaceChildren(...latest.childNodes);
  document.dispatchEvent(new CustomEvent("polled", { detail: page }));
}, POLL_MS);
