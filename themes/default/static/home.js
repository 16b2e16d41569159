// The calendar shows its latest weeks first.
"use strict";

convexport.ready(() => {
  const calendar = document.querySelector(".calendar");
  if (calendar) calendar.scrollLeft = calendar.scrollWidth;
});
