// Gradio's paste button needs a clipboard permission. Ctrl+V, anywhere on the page, does not.
document.addEventListener("paste", (event) => {
  const { files } = event.clipboardData;
  const input = document.querySelector("#photo input[type=file]");
  if (!files.length || !input) return;
  event.preventDefault();
  input.files = files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
});
