// "Try it" on the API's page: sends the form's request and shows the answer in place.

// A model's name may be typed in place of its id, which is the name percent-encoded with ~ for %.
function asId(typed) {
  if (/^(?:[\w.-]|~[0-9A-F]{2})+$/.test(typed) && /[^.]/.test(typed)) return typed;
  const escape = (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
  const marks = /[^.]/.test(typed) ? /[!'()*~]/g : /\./g;
  return encodeURIComponent(typed).replace(marks, escape).replaceAll("%", "~");
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.path) return;
  event.preventDefault();
  const part = form.querySelector("[data-part]");
  const url = new URL(form.dataset.path.replace(/{\w+}/, () => asId(part.value.trim())), location.href);
  url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const outcome = form.querySelector(".outcome");
  const answer = form.querySelector(".answer");
  try {
    const response = await fetch(url);
    const text = JSON.stringify(await response.json(), null, 2);
    const link = Object.assign(document.createElement("a"), { href: url, textContent: url });
    outcome.replaceChildren(`${response.status} from `, link);
    answer.textContent = text;
    answer.hidden = false;
  } catch {
    outcome.textContent = "No answer came. Try again.";
    answer.hidden = true;
  }
});
