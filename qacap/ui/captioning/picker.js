// Choosing a photo: an example, a file, a drop or a paste. Gradio's own picker has no names.
function choosePhoto(choices, button) {
  form.dispatchEvent(new CustomEvent("photo", { detail: button }));
  setChoices({ example: "", path: "", file_name: "", ...choices });
  showCaptions();
  form.requestSubmit();
}

function chooseFile(file) {
  ownPhoto = { send: () => sendFile(file) };
  choosePhoto({ file_name: file.name });
}

element.addEventListener("change", ({ target }) => {
  if (target.files?.[0]) chooseFile(target.files[0]);
});

element.addEventListener("dragover", (event) => event.preventDefault());
for (const [place, name, holder] of [
  [element, "drop", "dataTransfer"],
  [document, "paste", "clipboardData"],
]) {
  place.addEventListener(name, (event) => {
    const [file] = event[holder].files;
    // Text copied from a document often comes with a picture of itself.
    if (!file || event.target.closest?.("textarea, [type=text]")) return;
    event.preventDefault();
    fields["photo-file"].value = "";
    chooseFile(file);
  });
}

element.addEventListener("click", ({ target }) => {
  const button = target.closest(".examples button");
  if (!button) return;
  ownPhoto = undefined;
  fields["photo-file"].value = "";
  choosePhoto({ example: button.value, ...JSON.parse(button.dataset.choices ?? "{}") }, button);
});
