// Of a collection's results, the one after that which was last asked for is the main button.
// The tab remembers it while an export is waited for, and until the collection gets more records.
"use strict";

function markNextResult() {
  const results = document.querySelector(".results[data-of]");
  if (!results) return;
  const buttons = results.querySelectorAll(".button");
  const next = Number(sessionStorage.getItem(`result ${results.dataset.of}`)) % buttons.length;
  buttons.forEach((button, n) => button.classList.toggle("primary", n === next));
}

document.addEventListener("click", ({ target }) => {
  const results = target.closest(".results[data-of]");
  const pressed = [...(results?.querySelectorAll(".button") ?? [])].indexOf(target);
  if (pressed < 0) return;
  sessionStorage.setItem(`result ${results.dataset.of}`, pressed + 1);
  markNextResult();
});

markNextResult();
new MutationObserver(markNextResult).observe(document.body, { childList: true, subtree: true });
