form.addEventListener("refresh", () => {
  const hasSeverity = "hasSeverity" in (fields.kind.selectedOptions[0]?.dataset ?? {});
  const severity = Number(fields.severity.valueAsNumber.toFixed(2));
  element.querySelector("#severity-value").textContent = hasSeverity ? severity : "does not apply";
  fields.severity.disabled = !hasSeverity;
  fields.seed.disabled = fields.kind.value === "none";
});

async function sendFromExplorer(address, name) {
  const response = await fetch(address, { redirect: "error" }).catch(() => null);
  const photo = response?.ok && (await response.blob().catch(() => null));
  if (!photo) return { error: `The explorer’s photo, ${name}, could not be fetched. Press “Compare” to try again.` };
  return sendFile(new File([photo], name, { type: "image/png" }));
}

// The failure explorer links here with one of its photos, that photo's noise, and perhaps a question.
form.addEventListener("opened", () => {
  const sent = new URLSearchParams(`${location.search}&${location.hash.slice(1)}`);
  const { photo, name, question, ...noise } = Object.fromEntries(sent);
  const hasPhoto = /^(\/operator)?\/failures\/\w+\/\d+\/photo$/.test(photo);
  if (hasPhoto) {
    form.dataset.explorersPhoto = photo;
    setChoices({ ...noise, example: "", path: "", file_name: name ?? "photo.png" });
  }
  if (hasPhoto || question) {
    // From here on the choices are remembered, so a reload keeps whatever the visitor changes.
    history.replaceState(null, "", location.pathname);
    form.dataset.unanswered = "";
    setChoices({ question: question ?? "" });
  }
  const [address, fileName] = [form.dataset.explorersPhoto, fields.file_name.value];
  if (address) ownPhoto = { send: () => sendFromExplorer(address, fileName) };
});
form.addEventListener("photo", () => delete form.dataset.explorersPhoto);
