// What the import page says when no answer comes, or when the answer is the sign-in page.
"use strict";

function explain(text) {
  const note = Object.assign(document.createElement("p"), { className: "errornote", textContent: text });
  document.getElementById("outcome").replaceChildren(note);
  note.scrollIntoView({ block: "nearest" });
  return note;
}

document.addEventListener("htmx:sendError", () => {
  explain("No answer came from the arena. Send it again: what was stored already will be skipped.");
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { status, responseURL } = detail.xhr;
  if (new URL(responseURL).pathname !== location.pathname) {
    detail.shouldSwap = false;
    const link = Object.assign(document.createElement("a"), { href: responseURL, textContent: "Sign in again" });
    explain("Nothing was stored, as you are signed out. ").append(link);
  } else if (status >= 400) {
    detail.shouldSwap = false;
    const page = new DOMParser().parseFromString(detail.serverResponse, "text/html");
    const said = page.querySelector("main .empty, #summary")?.textContent ?? `The arena answered with error ${status}.`;
    explain(status === 403 ? "Nothing was stored, as this page is out of date. Reload it." : said);
  }
});
