// A photo that cannot be fetched would show its alt text, which could be taken for a caption.
function explain(photo) {
  const text = "This photo could not be fetched. Has the data folder moved?";
  photo.replaceWith(Object.assign(document.createElement("p"), { className: "hint", textContent: text }));
}

for (const photo of document.querySelectorAll(".failure-photo img")) {
  if (photo.complete && photo.currentSrc && !photo.naturalWidth) explain(photo);
  else photo.addEventListener("error", () => explain(photo));
}
