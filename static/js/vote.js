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
  if (event.target.id === "commenting" && event.target.checked) event.target.form.comment.focus();
});

// The second of two taps or key presses would land on whatever replaced the first one's button. So a ballot
// that has just appeared takes no input for a moment. vote.css has the same time.
const PAUSE_MS = 600;

function pauseBallot() {
  for (const control of document.querySelectorAll("#ballot button, #ballot a")) {
    control.setAttribute("aria-disabled", "true");
    setTimeout(() => control.removeAttribute("aria-disabled"), PAUSE_MS);
  }
}

document.addEventListener("click", (event) => {
  if (event.target.closest("#ballot [aria-disabled]")) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

// After a click in an answer the arrows scroll it, though the focus has not moved there.
let reading = false;
for (const name of ["pointerdown", "focusin"]) {
  document.addEventListener(name, ({ target }) => {
    if (target.id !== "main") reading = Boolean(target.closest(".turn"));
  }, true);
}

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches(".why input")) return;
  event.preventDefault();
  event.target.click();
});

function meansSomethingElse({ key, target }) {
  if (key === "Enter" && target.closest(".why")) return true;
  if (target.closest("textarea, select, input:not([type=checkbox]), dialog, #report[open]")) return true;
  if (key === "Enter") return Boolean(target.closest("a, button, summary, audio, video"));
  return key.startsWith("Arrow") && (reading || Boolean(target.closest(".turn")));
}

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
  if (!document.getElementById("shortcuts")?.checked || meansSomethingElse(event)) return;
  // Where only a comment will do, a letter is the start of it.
  const due = document.querySelector(".why.needed:not(:has([name=reason])) textarea:placeholder-shown");
  if (due && event.key.trim().length === 1) return due.focus();
  const key = event.key.toLowerCase();
  for (const control of document.querySelectorAll("#ballot [aria-keyshortcuts]")) {
    if (control.getAttribute("aria-keyshortcuts").toLowerCase().split(" ").includes(key)) {
      event.preventDefault();
      control.click();
    }
  }
}, true);

document.addEventListener("htmx:afterSettle", ({ target }) => {
  document.getElementById("trouble").hidden = true;
  if (!target.matches("#battle, #ballot")) return;
  document.querySelectorAll("#main > .flash").forEach((message) => message.remove());
  restoreSwitches();
  pauseBallot();
  (document.getElementById("next") ?? document.querySelector("#battle h1"))?.focus({ preventScroll: true });
});

// A reveal brings the next battle along. After a while that may be out of date, and the server is asked again.
const AHEAD_KEEPS_MS = 60_000;
let ahead = {};

document.addEventListener("htmx:afterSwap", ({ target }) => {
  const ballot = target.querySelector(":scope > #ahead")?.content.getElementById("ballot");
  if (target.matches("#ballot")) ahead = { action: ballot?.getAttribute("action"), arrived: performance.now() };
});

document.addEventListener("htmx:confirm", (event) => {
  const battle = document.getElementById("ahead");
  if (event.target.id !== "next" || !battle) return;
  ahead.unseen = Math.round(performance.now() - ahead.arrived);
  if (ahead.unseen > AHEAD_KEEPS_MS) return;
  event.preventDefault();
  htmx.swap("#battle", battle.innerHTML.trim(), { swapStyle: "outerHTML", swapDelay: 0, settleDelay: 0 });
  window.scrollTo(0, 0);
});

// The time spent on the reveal is not time spent judging.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.path === ahead.action && ahead.unseen) detail.parameters.unseen = ahead.unseen;
});

// htmx shows nothing when a request fails.
for (const failure of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(failure, ({ detail: { xhr } }) => {
    const trouble = document.getElementById("trouble");
    const explained = (xhr.status < 500 || xhr.status === 503) && xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
    trouble.textContent = explained ? xhr.responseText : trouble.dataset.fallback;
    trouble.hidden = false;
  });
}

// A poll that finds no news swaps nothing, but it shows that the connection is back.
document.addEventListener("htmx:afterRequest", ({ detail: { xhr } }) => {
  if (xhr?.status === 204) document.getElementById("trouble").hidden = true;
});

restoreSwitches();
pauseBallot();
