// Zooming pictures, and keeping the two sides of a battle level. Without this, a picture is a link to itself.
"use strict";

function zoom(media) {
  const view = media.querySelector(".zoom-view");
  if (!view.firstChild) view.append(media.querySelector(".enlarge img").cloneNode());
  media.querySelector(".zoom").showModal();
  view.focus();
  return view;
}

function zoomAt(link, event) {
  const box = link.getBoundingClientRect();
  const byKeyboard = event.detail === 0;
  const across = byKeyboard ? 0.5 : (event.clientX - box.left) / box.width;
  const down = byKeyboard ? 0.5 : (event.clientY - box.top) / box.height;
  const view = zoom(link.closest(".media"));
  view.scrollTo(across * view.scrollWidth - view.clientWidth / 2, down * view.scrollHeight - view.clientHeight / 2);
}

// The same spot of the other picture.
function zoomOther(dialog) {
  const { scrollLeft, scrollTop } = dialog.querySelector(".zoom-view");
  const other = [...dialog.closest(".pair").querySelectorAll(".media")].find((media) => !media.contains(dialog));
  if (!other) return;
  dialog.close();
  zoom(other).scrollTo(scrollLeft, scrollTop);
  other.querySelector("[data-zoom=other]").focus();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest(".enlarge");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    zoomAt(link, event);
  } else if (event.target.closest("[data-zoom=other]")) {
    zoomOther(event.target.closest(".zoom"));
  } else if (event.target.closest("[data-zoom=close], .zoom-view img")) {
    event.target.closest(".zoom").close();
  }
});

// Both pictures appear at once, as the plainer one would otherwise come first.
function showPictures() {
  for (const pair of document.querySelectorAll(".pair")) {
    pair.classList.toggle("loading", [...pair.querySelectorAll(".enlarge img")].some((img) => !img.complete));
  }
  for (const part of document.querySelectorAll(".enlarge img, .media audio, .media video")) {
    const failed = part.error || (part.complete && part.naturalWidth === 0);
    part.closest(".media").querySelector(".notice").hidden = !failed;
  }
}

// Media events do not bubble, so they are caught on their way down.
for (const name of ["load", "error", "htmx:afterSwap"]) document.addEventListener(name, showPictures, true);
showPictures();

document.addEventListener("play", (event) => {
  for (const player of document.querySelectorAll(".media audio, .media video")) {
    if (player !== event.target) player.pause();
  }
}, true);

// A click leaves the focus on one of the player's own buttons, which keeps every key from the page. The player
// as a whole passes them on. Someone who reached a button by keyboard is left there.
for (const name of ["play", "pause", "seeked", "volumechange", "ratechange"]) {
  document.addEventListener(name, ({ target }) => {
    if (target === document.activeElement && target.matches(":hover")) target.focus({ preventScroll: true });
  }, true);
}
