element.addEventListener("click", ({ target }) => {
  const choices = document.getElementById("choices");
  if (target.closest("button") && choices.reportValidity()) choices.send(trigger);
});
