element.addEventListener("click", ({ target }) => {
  if (target.closest("button")) trigger("select", { form: {} });
});

element.addEventListener("change", async ({ target }) => {
  const suffixes = target.dataset.suffixes.split(" ");
  const isPhoto = ({ name }) =>
    !name.startsWith(".") && suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
  const photos = [...target.files].filter(isPhoto);
  const status = element.querySelector("[role=status]");
  // Too many are not uploaded: the server refuses them by their number.
  const tooMany = photos.length > target.dataset.most;
  status.textContent = tooMany || !photos.length ? "" : `Uploading ${photos.length} photo(s)…`;
  const files = [];
  for (const file of photos) files.push(tooMany ? {} : await sendFile(file, target));
  status.textContent = "";
  trigger("select", { form: { files } });
});
