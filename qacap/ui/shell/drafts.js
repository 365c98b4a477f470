// Keeps what is typed into a form marked data-draft="KEY" through a reload, Back or another form's
// answer. It stays in this tab, and goes once the form is no longer on its page.
(() => {
  const name = () => `qacap-drafts ${location.pathname}`;
  const forms = () => [...document.querySelectorAll("form[data-draft]")];
  const controls = (form) => [...form.querySelectorAll("textarea, select, [type=radio], [type=text], [type=number]")];
  let drafts = {};

  function save() {
    const typed = (control) => (control.type === "radio" ? control.checked : control.value);
    drafts = Object.fromEntries(forms().map((form) => [form.dataset.draft, controls(form).map(typed)]));
    try {
      sessionStorage.setItem(name(), JSON.stringify(drafts));
    } catch {
      // Storage is blocked, so drafts last as long as the page.
    }
  }

  function restore() {
    try {
      drafts = JSON.parse(sessionStorage.getItem(name())) ?? {};
    } catch {
      // As above.
    }
    for (const form of forms()) {
      drafts[form.dataset.draft]?.forEach((typed, place) => {
        const [control, property] = [controls(form)[place], typeof typed === "boolean" ? "checked" : "value"];
        if (control[property] !== typed) form.closest("details")?.setAttribute("open", "");
        control[property] = typed;
      });
    }
    save();
  }

  document.addEventListener("input", save);
  document.addEventListener("swapped", restore);
  restore();
})();
