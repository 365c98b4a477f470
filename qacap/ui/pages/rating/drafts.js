// Keeps what a rater has ticked or typed and not yet saved, through Back, a reload or a pause.
(() => {
  const fields = () => [...document.querySelectorAll('#answer [name^="q."], #reason')];
  const isText = (field) => field.matches("textarea, [type=text]");
  const values = () => fields().map((field) => (isText(field) ? field.value : field.checked));
  const key = () => `qacap-draft-${document.querySelector("#answer [name=token]").value}`;
  let asSent;

  function restore() {
    if (!fields().length) return;
    document.querySelector("[name=leave_unsaved]").value = "yes";
    asSent = JSON.stringify(values());
    const draft = JSON.parse(sessionStorage.getItem(key()));
    // Once something is saved, the server sends other values, and the draft is out of date.
    if (draft?.asSent !== asSent || JSON.stringify(draft.values) === asSent) return;
    fields().forEach((field, at) => (field[isText(field) ? "value" : "checked"] = draft.values[at]));
    document.getElementById("is-done")?.append(" Your latest change is not saved yet.");
  }

  // "None" and the other boxes of a question exclude each other.
  function untickOpposites(box) {
    const boxes = box.checked ? box.closest("[data-several]")?.querySelectorAll("input") : null;
    for (const other of boxes ?? []) {
      if ("none" in other.dataset !== "none" in box.dataset) other.checked = false;
    }
  }

  document.addEventListener("input", ({ target }) => {
    if (!fields().includes(target)) return;
    untickOpposites(target);
    sessionStorage.setItem(key(), JSON.stringify({ asSent, values: values() }));
  });
  document.addEventListener("swapped", restore);
  restore();
})();
