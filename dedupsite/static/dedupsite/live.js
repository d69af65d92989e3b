// Refreshes each element that has data-live. When the fresh one has none, the work is over: the
// elements that have data-follows are refreshed, or without an id of its own the whole page is.
"use strict";

async function load(address) {
  const response = await fetch(address);
  if (response.redirected || response.status === 403 || response.status === 404) location.reload();
  if (!response.ok || response.redirected) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// What a control does, by which it is found again: its position can be another job's by then.
const meaning = (control) => [control.getAttribute("href"), control.form?.getAttribute("action"), control.name, control.value, control.textContent.trim()].join("\n");
const controls = (root) => [...root.querySelectorAll("a, button")];
const scrollers = (root) => [root, ...root.querySelectorAll("table, .scrolls")];

// Replacing it would swallow a click that is under way, or lose a selection.
const inUse = (element) => element.matches(":active") || element.contains(getSelection().focusNode) && !getSelection().isCollapsed;

function swap(element, fresh) {
  const focused = element.contains(document.activeElement) && meaning(document.activeElement);
  const offsets = scrollers(element).map(({ scrollLeft, scrollTop }) => ({ scrollLeft, scrollTop }));
  element.replaceWith(fresh);
  labelCells();
  scrollers(fresh).forEach((scroller, n) => Object.assign(scroller, offsets[n]));
  controls(fresh).find((control) => meaning(control) === focused)?.focus({ preventScroll: true });
}

async function refresh(element) {
  const page = await load(element.dataset.live);
  const alike = [...page.querySelectorAll("[data-live]")].find(({ dataset }) => dataset.live === element.dataset.live && !element.id);
  const fresh = alike ?? page.getElementById(element.id);
  if (!fresh) return location.reload();
  const whole = fresh.dataset.live ? null : await load(location.href);
  if (inUse(element)) return;
  swap(element, fresh);
  for (const follower of whole ? document.querySelectorAll("[data-follows]") : []) {
    const next = whole.getElementById(follower.id);
    if (next) swap(follower, next);
  }
}

function watch() {
  const elements = [...document.querySelectorAll("[data-live]")];
  if (!elements.length) return;
  setTimeout(async () => {
    // A failed request is tried again at the next turn: the site may be restarting.
    if (!document.hidden) await Promise.allSettled(elements.map(refresh));
    watch();
  }, Math.min(...elements.map(({ dataset }) => dataset.every)) * 1000);
}

watch();
