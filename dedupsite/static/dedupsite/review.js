// Adds the keyboard to the review's pages, and sends their forms without a page load.
// The server draws everything: each answer is the whole page, of which one region is taken.
"use strict";

const region = () => document.getElementById("review");
const rows = () => [...region().querySelectorAll("[data-row]")];
let selected = 0;
let sending = false;
let changes = 0;

// -1 selects nothing, and then the deciding keys do nothing.
function select(index, show = true) {
  const all = rows();
  selected = Math.min(index, all.length - 1);
  all.forEach((row, n) => row.classList.toggle("selected", n === selected));
  if (!show) return;
  all[selected]?.focus({ preventScroll: true });
  all[selected]?.scrollIntoView({ block: "nearest" });
}

const regionOf = (html) => new DOMParser().parseFromString(html, "text/html").getElementById("review");

// Returns where the selected row is in the fresh region, or -1 if it is gone.
function replace(fresh, address) {
  const current = rows()[selected]?.dataset.row;
  region().replaceWith(fresh);
  history.replaceState(null, "", address);
  return current ? rows().findIndex((row) => row.dataset.row === current) : 0;
}

async function send(form, submitter) {
  // A key pressed meanwhile is ignored: it would decide a cluster that nobody has seen selected.
  if (sending) return;
  sending = true;
  changes += 1;
  region().setAttribute("aria-busy", "true");
  try {
    const response = await fetch(form.action, { method: "POST", body: new FormData(form, submitter) });
    if (!response.ok) throw new Error(response.statusText);
    const fresh = regionOf(await response.text());
    if (!fresh) return location.reload();
    const before = new Set(rows().map((row) => row.dataset.row));
    const same = replace(fresh, response.url);
    const restored = form.matches(".undo") ? rows().findIndex((row) => !before.has(row.dataset.row)) : -1;
    select([restored, same, selected, 0].find((index) => index >= 0));
  } catch {
    const note = Object.assign(document.createElement("p"), { className: "message error", textContent: region().dataset.failed });
    region().querySelector(".status").prepend(note);
    region().removeAttribute("aria-busy");
  } finally {
    sending = false;
  }
}

// While a job runs, only the status is kept up to date, so that rows never move under a key press.
async function follow() {
  if (region().hasAttribute("data-busy") && !sending && !document.hidden) {
    const before = changes;
    const response = await fetch(location.href);
    const fresh = regionOf(await response.text());
    const inUse = region().matches(":active") || document.activeElement.matches("input:not([type=checkbox]), select");
    if (!fresh || before !== changes || inUse) return;
    fresh.querySelector(".status").prepend(...region().querySelectorAll(".status .message"));
    if (fresh.hasAttribute("data-busy") || region().querySelector("input:checked, details[open]")) {
      region().querySelector(".status").replaceWith(fresh.querySelector(".status"));
    } else {
      select(replace(fresh, response.url), false);
    }
  }
}

function press(key) {
  const find = (selector) =>
    rows()[selected]?.querySelector(selector) ??
    [...region().querySelectorAll(selector)].find((element) => !element.closest("[data-row]"));
  const count = /^[1-9]$/.test(key) && find("input[data-kept]");
  if (count) count.value = key;
  const control = find(`[data-key="${count ? "n" : CSS.escape(key)}"]`);
  control?.click();
  return Boolean(control);
}

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), select, textarea");
  if (typing && event.key === "Escape") return select(selected);
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") select(Math.max(0, selected + (event.key === "j" ? 1 : -1)));
  else if (event.repeat || sending || !press(event.key)) return;
  event.preventDefault();
});

document.addEventListener("submit", (event) => {
  if (!event.target.hasAttribute("data-in-place")) return;
  event.preventDefault();
  send(event.target, event.submitter);
});

document.addEventListener("focusin", (event) => {
  const row = event.target.closest("[data-row]");
  if (row) select(rows().indexOf(row), false);
});

document.addEventListener("input", ({ target }) => {
  if (!target.dataset.kept) return;
  target.nextElementSibling.value = `−${Math.max(0, target.dataset.kept - target.value).toLocaleString()}`;
});

(function watch() {
  setTimeout(() => follow().catch(() => {}).finally(watch), 1000);
})();
select(Math.max(0, rows().findIndex((row) => row.hasAttribute("data-start"))), false);
