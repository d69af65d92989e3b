// Refreshes the element that has data-live. When the fresh one has none, the work
// is over, and the whole page is loaded again to show its result, unless the result has its id.
"use strict";

async function refresh(element) {
  const response = await fetch(element.dataset.live);
  if (response.redirected || response.status === 403 || response.status === 404) {
    return location.reload();
  }
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("[data-live]") ?? page.getElementById(element.id);
  if (!fresh) return location.reload();
  // Replacing the element would swallow a click that is under way, or lose a selection.
  if (element.matches(":active") || element.contains(getSelection().focusNode) && !getSelection().isCollapsed) return;
  const focusable = (root) => [...root.querySelectorAll("a, button")];
  const focused = focusable(element).indexOf(document.activeElement);
  element.replaceWith(fresh);
  focusable(fresh)[focused]?.focus({ preventScroll: true });
}

function watch() {
  const element = document.querySelector("[data-live]");
  if (!element) return;
  setTimeout(async () => {
    // A failed request is tried again at the next turn: the site may be restarting.
    if (!document.hidden) await refresh(element).catch(() => {});
    watch();
  }, element.dataset.every * 1000);
}

watch();
