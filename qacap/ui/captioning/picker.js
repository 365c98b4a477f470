const part = (selector) => element.querySelector(selector);
let latest = 0;

async function choose(file) {
  const turn = ++latest;
  part(".picker-status").textContent = "";
  const form = await sendFile(file, part("[type=file]"));
  if (turn === latest) trigger("select", { form });
}

element.addEventListener("change", ({ target }) => {
  if (target.files[0]) choose(target.files[0]);
});

element.addEventListener("dragover", (event) => event.preventDefault());
for (const [place, name, holder] of [
  [element, "drop", "dataTransfer"],
  [document, "paste", "clipboardData"],
]) {
  place.addEventListener(name, (event) => {
    const [file] = event[holder].files;
    // Text copied from a document often comes with a picture of itself.
    if (!file || event.target.closest?.("textarea")) return;
    event.preventDefault();
    choose(file);
  });
}

function chooseExample(button, byPointer) {
  latest++;
  part("[type=file]").value = "";
  if (button.dataset.context) document.getElementById("context").value = button.dataset.context;
  trigger("select", { form: { example: button.value } });
  // On a phone the captions are below the controls. Keyboard users keep their place.
  const status = document.getElementById("compare-status");
  if (byPointer && status.getBoundingClientRect().top > innerHeight) status.scrollIntoView();
}

function showCamera(stream) {
  const video = part("video");
  video.srcObject?.getTracks().forEach((track) => track.stop());
  video.srcObject = stream;
  part(".camera").hidden = !stream;
  part(".use-camera").setAttribute("aria-expanded", Boolean(stream));
  part(stream ? ".take-photo" : ".use-camera").focus();
}

async function toggleCamera() {
  if (part("video").srcObject) return showCamera(null);
  try {
    const video = { facingMode: "environment", width: { ideal: 1920 } };
    showCamera(await navigator.mediaDevices.getUserMedia({ video }));
  } catch {
    part(".picker-status").textContent =
      "The camera cannot be used. Allow it in your browser, or choose a file.";
  }
}

async function takePhoto() {
  const video = part("video");
  if (!video.videoWidth) return;
  const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
  canvas.getContext("2d").drawImage(video, 0, 0);
  showCamera(null);
  choose(new File([await canvas.convertToBlob({ type: "image/jpeg" })], "camera.jpg"));
}

element.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.value) chooseExample(button, event.detail);
  else if (button?.matches(".use-camera")) toggleCamera();
  else if (button) takePhoto();
});
