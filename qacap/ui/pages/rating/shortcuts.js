// Single-key shortcuts for raters. The choice to turn them on or off is kept in this browser.
const SETTING = "qacap-shortcuts";
const toggle = () => document.getElementById("shortcuts");

function applySetting() {
  if (!toggle()) return;
  const chosen = localStorage.getItem(SETTING);
  if (chosen) toggle().checked = chosen === "on";
}

// A digit answers the first open question. When none is open, it changes the one in focus. It stays
// with a question that takes several ticks, until 0 has said "none" or Tab has moved on.
function choose(number) {
  const questions = [...document.querySelectorAll("#answer fieldset")];
  const question =
    document.activeElement.closest("[data-several]:not(:has([data-none]:checked))") ??
    questions.find((each) => !each.querySelector(":checked")) ??
    document.activeElement.closest("#answer fieldset") ??
    questions[0];
  const option = number
    ? question?.querySelectorAll("input")[number - 1]
    : question?.querySelector("[data-none]");
  option?.focus();
  option?.click();
}

function press(control) {
  control.click();
  control.closest("details")?.querySelector("[type=text]").focus();
}

document.addEventListener("keydown", (event) => {
  // A held key would save the next item unseen.
  if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) {
    return event.preventDefault();
  }
  if (!toggle()?.checked || event.ctrlKey || event.altKey || event.metaKey || event.repeat) return;
  if (event.target.matches("textarea, [type=text]")) return;
  const key = event.key.toLowerCase();
  const control = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (/^[0-9]$/.test(key)) choose(Number(key));
  else if (control) press(control);
  else if (key === "enter" && !event.target.matches("button, a, summary")) {
    document.getElementById("answer").requestSubmit();
  } else return;
  event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (target === toggle()) localStorage.setItem(SETTING, target.checked ? "on" : "off");
});
document.addEventListener("swapped", applySetting);
applySetting();
