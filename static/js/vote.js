// Keyboard shortcuts, focus and error messages for the voting page. Voting also works without them.
"use strict";

const SWITCHES = ["raw-text", "shortcuts", "original"];

function restoreSwitches() {
  for (const id of SWITCHES) {
    const box = document.getElementById(id);
    const stored = localStorage.getItem(id);
    if (box && stored !== null) box.checked = stored === "true";
  }
}

document.addEventListener("change", (event) => {
  if (SWITCHES.includes(event.target.id)) localStorage.setItem(event.target.id, event.target.checked);
});

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
  if (!document.getElementById("shortcuts")?.checked) return;
  if (event.target.closest("textarea, select, input:not([type=checkbox]), dialog, audio, video, #report")) return;
  // These keys already mean something where the focus is.
  if (event.key === "Enter" && event.target.closest("a, button, summary")) return;
  if (event.key.startsWith("Arrow") && event.target.closest(".turn")) return;
  const key = event.key.toLowerCase();
  for (const control of document.querySelectorAll("#ballot [aria-keyshortcuts]")) {
    if (control.getAttribute("aria-keyshortcuts").toLowerCase().split(" ").includes(key)) {
      event.preventDefault();
      control.click();
    }
  }
});

// The second click of a double click can land on whatever replaced the first button.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("#ballot button, #ballot a")) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

document.addEventListener("htmx:afterSettle", ({ target }) => {
  document.getElementById("trouble").hidden = true;
  if (!target.matches("#battle, #ballot")) return;
  restoreSwitches();
  (document.getElementById("next") ?? document.querySelector("#battle h1"))?.focus({ preventScroll: true });
});

// htmx shows nothing when a request fails.
for (const failure of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, ({ detail: { xhr } }) => {
    const trouble = document.getElementById("trouble");
    const explained = xhr.status < 500 && xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
    trouble.textContent = explained ? xhr.responseText : trouble.dataset.fallback;
    trouble.hidden = false;
  });
}

restoreSwitches();
