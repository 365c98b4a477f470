form.addEventListener("refresh", () => {
  element.querySelector("#severity-value").textContent = fields.severity.value;
  for (const control of [fields.severity, fields.seed]) control.disabled = fields.kind.value === "none";
});
