// Keys for the review queue. A new item takes none for a moment, or a second press would decide it unseen.
"use strict";

const PAUSE_MS = 400;
const shownAt = performance.now();

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea")) return;
  if (performance.now() - shownAt < PAUSE_MS) return;
  document.querySelector(`#decisions [aria-keyshortcuts="${CSS.escape(event.key.toUpperCase())}"]`)?.click();
});
