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

// The failure explorer links here with one of its photos and that photo's noise.
form.addEventListener("opened", () => {
  const { photo, name, ...noise } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (/^(\/operator)?\/failures\/\w+\/\d+\/photo$/.test(photo)) {
    history.replaceState(null, "", location.pathname);
    Object.assign(form.dataset, { explorersPhoto: photo, unanswered: "" });
    setChoices({ ...noise, example: "", path: "", file_name: name ?? "photo.png" });
  }
  const [address, fileName] = [form.dataset.explorersPhoto, fields.file_name.value];
  if (address) ownPhoto = { send: () => sendFromExplorer(address, fileName) };
});
form.addEventListener("photo", () => delete form.dataset.explorersPhoto);
