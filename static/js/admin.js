// Names for the two controls that Django's admin leaves without one.
"use strict";

window.addEventListener("load", () => {
  for (const field of document.querySelectorAll("#searchbar, .select2-search__field")) {
    field.setAttribute("aria-label", field.closest(".form-row")?.querySelector("label")?.textContent ?? "Search");
  }
});
