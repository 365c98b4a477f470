// Gives each item an entry in the browser's history, so that its Back and Forward move among items.
(() => {
  const RATER = `qacap-place-${location.pathname}`;
  const shown = () => Number(document.querySelector("[data-item]")?.dataset.item ?? 0);
  const wanted = () => history.state?.item ?? 0;
  // The item that the browser's own buttons asked for, until it arrives.
  let awaited = null;

  // Through the item's own form, so that a changed answer is saved on the way.
  function go(item) {
    const form = document.getElementById("revisit") ?? document.getElementById("answer");
    if (!form) return;
    const button = Object.assign(document.createElement("button"), { name: "go", value: item });
    awaited ??= item;
    form.append(button);
    form.requestSubmit(button);
    button.remove();
  }

  // Where cookies are blocked, as in some frames, a reload would otherwise lose the rater's place.
  function keepRater() {
    const form = document.querySelector("[name=key]")?.form;
    if (!form) return;
    const { action, rater, key, source } = form.elements;
    const isLocked = action.value === "unlock";
    if (!source && !isLocked) {
      return sessionStorage.setItem(RATER, JSON.stringify({ rater: rater.value, key: key.value }));
    }
    const earlier = JSON.parse(sessionStorage.getItem(RATER));
    if (!earlier || (isLocked ? earlier.rater !== rater.value : source.value !== "new")) return;
    const resume = form.cloneNode(true);
    Object.assign(resume, { id: "", hidden: true });
    for (const [name, value] of Object.entries({ action: "revisit", ...earlier })) {
      resume.elements[name].value = value;
    }
    form.after(resume);
    sessionStorage.removeItem(RATER);
    resume.requestSubmit();
  }

  document.addEventListener("swapped", () => {
    keepRater();
    const asked = awaited;
    awaited = null;
    // Back was pressed again while the page was on its way.
    if (asked !== null && asked !== wanted()) return setTimeout(() => go(wanted()));
    // A check or a message gives up its entry to the item that follows it.
    const isNew = asked === null && wanted() && wanted() !== shown();
    history[isNew ? "pushState" : "replaceState"]({ item: shown() }, "");
  });
  document.addEventListener("submit", ({ target, submitter }) => {
    if (target.id === "someone-else") sessionStorage.removeItem(RATER);
    // The rater's own choice replaces a move that failed.
    if (!submitter || submitter.textContent) awaited = null;
  });
  addEventListener("popstate", () => go(wanted()));

  keepRater();
  const isReload = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  if (isReload && wanted() && wanted() < shown()) go(wanted());
  else history.replaceState({ item: shown() }, "");
})();
