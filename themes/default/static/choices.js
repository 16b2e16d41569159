// Keeps the reader's choices, such as the colour scheme, for all pages of a site that Firefox shows from a folder.
// It runs in the hidden frame that base.js opens.
"use strict";

// On a host it stays silent, since any other site could embed it there.
if (location.protocol === "file:") {
  addEventListener("message", ({ source, data }) => source === parent && localStorage.setItem(data.name, data.value));
  parent.postMessage({ ...localStorage }, "*");
}
