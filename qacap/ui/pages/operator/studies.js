// Once a study has been built, the list under that news must have it too.
document.addEventListener("polled", ({ detail: latest }) => {
  if ("poll" in latest.getElementById("live").dataset) return;
  document.getElementById("studies").replaceWith(latest.getElementById("studies"));
});
