// The role goes on the lasting element: a live region that is replaced is not announced.
element.setAttribute("role", "status");
element.id = `${element.closest("[id$=-status]").id}-text`;

// An error stays tied to its field until the next message.
let blamed;
watch("value", () => {
  blamed?.removeAttribute("aria-invalid");
  blamed?.setAttribute("aria-describedby", blamed.dataset.hint);
  // On a phone, the control that failed may be a screen away.
  element.querySelector(".error")?.scrollIntoView({ block: "nearest" });
  blamed = document.getElementById(element.querySelector("[data-field]")?.dataset.field);
  blamed?.setAttribute("aria-invalid", "true");
  blamed?.setAttribute("aria-describedby", `${element.id} ${blamed.dataset.hint}`);
});
