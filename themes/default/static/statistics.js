// A touch screen has no tooltips, so a bar tells its value when it is tapped.
"use strict";

document.addEventListener("click", ({ target }) => {
  if (!target.matches(".plot rect")) return;
  target.closest(".chart").querySelector(".value").textContent = target.querySelector("title").textContent;
});
