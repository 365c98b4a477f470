// Taking the photo is the one press, so it is sent at once.
document.addEventListener("change", ({ target }) => {
  if (target.id === "camera" && target.files.length) target.form.requestSubmit();
});

// After a failure, the next photo may have the same name, which would not count as a change.
document.addEventListener("click", ({ target }) => {
  if (target.id === "camera") target.value = "";
});
