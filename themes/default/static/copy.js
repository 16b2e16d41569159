// A copy button on every block of code.
"use strict";

convexport.ready(() => {
  for (const block of document.querySelectorAll(".code")) {
    const button = document.createElement("button");
    button.type = "button";
    button.className = "copy";
    button.textContent = "Copy";
    block.append(button);
  }

  document.addEventListener("click", async ({ target }) => {
    if (!target.matches(".copy")) return;
    const code = target.parentElement.querySelector("code");
    try {
      await navigator.clipboard.writeText(code.textContent);
      target.textContent = "Copied";
    } catch {
      // There is no clipboard on plain http.
      getSelection().selectAllChildren(code);
      target.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (target.textContent = "Copy"), 1500);
  });
});
