const video = element.querySelector("video");
const cameraToggle = element.querySelector(".use-camera");
const shutter = element.querySelector(".take-photo");

function showCamera(stream) {
  video.srcObject?.getTracks().forEach((track) => track.stop());
  video.srcObject = stream;
  element.querySelector(".camera").hidden = !stream;
  cameraToggle.setAttribute("aria-expanded", Boolean(stream));
  (stream ? shutter : cameraToggle).focus();
}

cameraToggle.addEventListener("click", async () => {
  if (video.srcObject) return showCamera(null);
  try {
    const wanted = { facingMode: "environment", width: { ideal: 1920 } };
    showCamera(await navigator.mediaDevices.getUserMedia({ video: wanted }));
  } catch {
    say("The camera cannot be used. Allow it in your browser, or choose a file.", "error");
  }
});

shutter.addEventListener("click", async () => {
  if (!video.videoWidth) return;
  const canvas = new OffscreenCanvas(video.videoWidth, video.videoHeight);
  canvas.getContext("2d").drawImage(video, 0, 0);
  showCamera(null);
  fields["photo-file"].value = "";
  chooseFile(new File([await canvas.convertToBlob({ type: "image/jpeg" })], "camera.jpg"));
});
