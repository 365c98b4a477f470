// Uploads one file, and says where the server put it, or why it did not.
async function sendFile(file) {
  const { name } = file;
  const most = Number(document.querySelector("meta[name=max-photo-bytes]").content);
  if (file.size > most) return { name, error: `The file is over the limit of ${most / 1e6} MB.` };
  const body = new FormData();
  body.append("files", file);
  try {
    const response = await fetch("/gradio_api/upload", { method: "POST", body });
    if (!response.ok) return { name, error: `The upload was refused. ${await response.text()}` };
    return { name, path: (await response.json())[0] };
  } catch {
    return { name, error: "The upload failed. Check your connection, and try again." };
  }
}
