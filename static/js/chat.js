// Comforts for asking one's own question. Asking also works without them.
"use strict";

// Enter sends, and Shift+Enter starts a new line. A phone has no Shift, so there Enter stays a new line.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || !event.target.matches(".chat textarea")) return;
  const choosesCharacters = event.isComposing || event.keyCode === 229; // the second is Safari's way
  if (choosesCharacters || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  event.target.form.querySelector("[type=submit]")?.click();
});

// A screen reader would say the same words again with every piece of the answers.
document.addEventListener("htmx:oobBeforeSwap", (event) => {
  const { target, fragment } = event.detail;
  if (target.textContent.trim() === fragment.textContent.trim()) event.preventDefault();
});
