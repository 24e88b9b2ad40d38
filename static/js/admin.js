// Names for the controls that Django's admin leaves without one.
"use strict";

const NAMELESS = "#searchbar, .select2-search__field, .select2-selection, .vDateField, .vTimeField";

function nameControls() {
  for (const field of document.querySelectorAll(NAMELESS)) {
    field.removeAttribute("aria-labelledby");
    field.setAttribute("aria-label", field.closest(".form-row")?.querySelector("label")?.textContent ?? "Search");
  }
  for (const link of document.querySelectorAll("#changelist-filter li a:empty")) link.textContent = "(none)";
}

document.addEventListener("DOMContentLoaded", nameControls);
// Django sets up its search lists when jQuery is ready, which may be just after the page has loaded.
window.addEventListener("load", () => (window.django?.jQuery ?? setTimeout)(() => setTimeout(nameControls)));
