// The calendar shows its latest weeks first, and a day opens its conversations.
"use strict";

convexport.ready(() => {
  const calendar = document.querySelector(".calendar");
  if (calendar) calendar.scrollLeft = calendar.scrollWidth;
  calendar?.addEventListener("click", ({ target }) => {
    if (target.dataset.day) location.href = `recent/index.html?filter=${target.dataset.day}`;
  });
});
