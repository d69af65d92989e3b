// Adds the keyboard to the review's pages, and sends their forms without a page load.
// The server draws everything: each answer is the whole page, of which one region is taken.
"use strict";

const region = () => document.getElementById("review");
const rows = () => [...region().querySelectorAll("[data-row]")];
let selected = 0;
let sending = false;
let changes = 0;

const filter = () => region().querySelector("form.filter");
const ticks = () => [...region().querySelectorAll(".tick:checked")];
const back = () => region().querySelector("[data-key=q]");

// The tab keeps the queue's filter, page and row, for coming back from a cluster.
const recalled = () => JSON.parse(sessionStorage.getItem(back().pathname)) ?? {};

function remember() {
  if (filter()) {
    const place = { search: location.search, row: rows()[selected]?.dataset.row, index: selected };
    sessionStorage.setItem(back().pathname, JSON.stringify(place));
  } else if (region().querySelector(".members")) {
    back().search = recalled().search ?? "";
  }
}

function countTicks() {
  const count = region().querySelector("#ticked output");
  if (count) count.value = ticks().length;
}

const rowOf = (element) => element.closest("[data-row]");

// A tick's value names the version of its cluster, which the server refuses if it is outdated.
// `data-drawn` holds the newer value of a row that has changed since it was ticked.
function restoreTicks(values) {
  for (const tick of region().querySelectorAll(".tick")) {
    tick.autocomplete = "off"; // After "Back", the browser would tick the rows of a newer page.
    const seen = values.get(rowOf(tick).dataset.row);
    if (!seen) continue;
    if (seen !== tick.value) tick.dataset.drawn = tick.value;
    Object.assign(tick, { checked: true, value: seen });
  }
  countTicks();
}

// Ticking the row again is then about what it shows now.
function untick(tick) {
  Object.assign(tick, { checked: false, value: tick.dataset.drawn ?? tick.value });
  delete tick.dataset.drawn;
}

// A refusal names only one cluster, so each that has changed must be looked at and ticked again.
// Returns where the first of them is, or -1.
function untickChanged() {
  const changed = ticks().filter((tick) => tick.dataset.drawn);
  changed.forEach(untick);
  countTicks();
  return rows().findIndex((row) => row.contains(changed[0]));
}

// -1 selects nothing, and then the deciding keys do nothing.
function select(index, show = true) {
  const all = rows();
  selected = Math.min(index, all.length - 1);
  all.forEach((row, n) => row.classList.toggle("selected", n === selected));
  remember();
  if (!show) return;
  all[selected]?.focus({ preventScroll: true });
  all[selected]?.scrollIntoView({ block: "nearest" });
}

const regionOf = (html) => new DOMParser().parseFromString(html, "text/html").getElementById("review");

// Returns where the selected row is in the fresh region, or -1 if it is gone.
// A row that is gone loses its tick: only clusters on the page are ever decided.
function replace(fresh, address) {
  const current = rows()[selected]?.dataset.row;
  const ticked = new Map(ticks().map((tick) => [rowOf(tick).dataset.row, tick.value]));
  region().replaceWith(fresh);
  restoreTicks(ticked);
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
    if (!fresh) return location.assign(response.url); // The sign-in page, which says why.
    if (form.id === "ticked" && !fresh.querySelector(".status .error")) ticks().forEach(untick);
    const before = new Set(rows().map((row) => row.dataset.row));
    const same = replace(fresh, response.url);
    const restored = form.matches(".undo") ? rows().findIndex((row) => !before.has(row.dataset.row)) : -1;
    const changed = form.id === "ticked" ? untickChanged() : -1;
    select([changed, restored, same, selected, 0].find((index) => index >= 0));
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
    if (fresh.hasAttribute("data-busy") || region().querySelector(".choices input:checked, details[open]") || filter() && unapplied()) {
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
  const control = find(`[data-key="${count ? "n" : CSS.escape(key)}"]`);
  const row = control?.closest("[data-row]");
  const compared = row?.hasAttribute("data-start") && inSight(region().querySelector(".comparison"));
  if (row && !inSight(row) && !compared) {
    select(selected); // The key only brings the row into view. The next one acts.
  } else {
    if (count) count.value = key;
    control?.click();
  }
  return Boolean(control);
}

function inSight(row) {
  const { top, bottom, height } = row.getBoundingClientRect();
  const highest = Math.max(0, region().querySelector(".status").getBoundingClientRect().bottom);
  const lowest = innerHeight - (region().querySelector("#ticked")?.offsetHeight ?? 0);
  return Math.min(bottom, lowest) - Math.max(top, highest) >= Math.min(height, lowest - highest) / 2;
}

// Deciding them all is about the filter that is applied, so what was only typed is applied first.
function unapplied() {
  const applied = new URLSearchParams(location.search);
  return [...new FormData(filter())].some(([name, value]) => value !== (applied.get(name) ?? ""));
}

document.addEventListener("click", (event) => {
  const row = event.target.closest("[data-row]");
  if (row) select(rows().indexOf(row), false);
  if (event.target.closest(".bulk :is(summary, button)") && unapplied()) {
    event.preventDefault();
    filter().action = `${location.pathname}#scope`;
    filter().requestSubmit();
  }
});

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
  if (target.matches(".tick:not(:checked)")) untick(target);
  countTicks();
  if (target.form && target.form === filter()) region().querySelector(".bulk")?.removeAttribute("open");
  if (!target.dataset.kept) return;
  target.nextElementSibling.value = `−${Math.max(0, target.dataset.kept - target.value).toLocaleString()}`;
});

(function watch() {
  setTimeout(() => follow().catch(() => {}).finally(watch), 1000);
})();

(function start() {
  const left = recalled();
  restoreTicks(new Map());
  if (location.hash === "#scope") region().querySelector(".bulk")?.setAttribute("open", "");
  if (filter() && left.search === location.search && left.index > 0 && !location.hash) {
    const same = rows().findIndex((row) => row.dataset.row === left.row);
    select(same < 0 ? left.index : same);
  } else {
    select(Math.max(0, rows().findIndex((row) => row.hasAttribute("data-start"))), false);
  }
})();
