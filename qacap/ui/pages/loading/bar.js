// Not a live region: a screen reader would announce every megabyte.
const POLL_MS = 2000;

async function showProgress() {
  const response = await fetch("/loading").catch(() => null);
  element.innerHTML = response?.ok ? await response.text() : "";
  if (response?.status === 200) setTimeout(showProgress, POLL_MS);
}
showProgress();
