form.addEventListener("refresh", () => {
  element.querySelector("#severity-value").textContent = Number(fields.severity.valueAsNumber.toFixed(2));
  for (const control of [fields.severity, fields.seed]) control.disabled = fields.kind.value === "none";
});

// The failure explorer links here with one of its photos and that photo's noise.
async function openFromExplorer({ photo, name, ...noise }) {
  history.replaceState(null, "", location.pathname);
  const response = await fetch(photo).catch(() => null);
  if (!response?.ok) return say("The explorer’s photo could not be fetched.", "error");
  // A severity that was drawn for the photo lies between the slider's steps.
  fields.severity.step = "any";
  setChoices(noise);
  chooseFile(new File([await response.blob()], name ?? "photo.png", { type: "image/png" }));
}

const linked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
if (/^(\/operator)?\/failures\/\w+\/\d+\/photo$/.test(linked.photo)) openFromExplorer(linked);
