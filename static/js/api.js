// "Try it" on the API's page: sends the form's request and shows the answer in place.
const LONGEST_SHOWN = 20000;

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.path) return;
  event.preventDefault();
  const part = form.querySelector("[data-part]");
  const url = new URL(form.dataset.path.replace(/{\w+}/, () => encodeURIComponent(part.value)), location.href);
  url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const outcome = form.querySelector(".outcome");
  const answer = form.querySelector(".answer");
  try {
    const response = await fetch(url);
    const text = JSON.stringify(await response.json(), null, 2);
    const link = Object.assign(document.createElement("a"), { href: url, textContent: url });
    outcome.replaceChildren(`${response.status} from `, link);
    answer.textContent = text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}\n… the link gives the rest` : text;
    answer.hidden = false;
  } catch {
    outcome.textContent = "No answer came. Try again.";
    answer.hidden = true;
  }
});
