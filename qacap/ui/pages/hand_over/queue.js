// Keeps the list in step with the server, without disturbing an answer that is being typed.
document.addEventListener("polled", ({ detail: latest }) => {
  const queue = document.getElementById("queue");
  for (const task of [...queue.children]) {
    if (latest.getElementById(task.id)) continue;
    // Its owner has been told that the photo is erased, so it leaves this screen too.
    task.querySelector("img")?.remove();
    if (task.querySelector("textarea").value || task.matches(":focus-within")) {
      task.querySelector("[data-gone]").hidden = false;
    } else task.remove();
  }
  const waiting = [...latest.getElementById("queue").children];
  queue.append(...waiting.filter((task) => !document.getElementById(task.id)));
});
