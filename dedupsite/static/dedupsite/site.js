// What every page needs: rows that can become cards, and buttons that take a double click as one.
"use strict";

// On a phone the stylesheet shows each cell under its column's name, in place of the table's head.
function labelCells() {
  for (const table of document.querySelectorAll(":not(.scrolls) > table.rows, #result_list, #change-history table")) {
    const names = [...(table.tHead?.rows[0].cells ?? [])].map((cell) => (cell.querySelector(".text") ?? cell).textContent.trim());
    table.classList.add("cards");
    for (const cell of table.querySelectorAll(":scope > tbody > tr > *")) {
      const filled = cell.colSpan === 1 && (cell.textContent.trim() || cell.querySelector("img"));
      if (filled && names[cell.cellIndex]) cell.dataset.label = names[cell.cellIndex];
    }
  }
}

labelCells();
new MutationObserver(labelCells).observe(document.body, { childList: true, subtree: true });

// An export's form offers only the formats that the chosen records have.
function offerFormats() {
  for (const chosen of document.querySelectorAll("option[data-formats]:checked")) {
    const formats = chosen.dataset.formats.split(" ");
    const select = chosen.form.elements[chosen.parentElement.name.replace(/what$/, "format")];
    for (const option of select.options) option.hidden = option.disabled = !formats.includes(option.value);
    if (!formats.includes(select.value)) select.value = formats[0];
  }
}

addEventListener("pageshow", offerFormats);
document.addEventListener("change", offerFormats);

// A download that had to wait starts once: not again on a reload, or on coming back to the page.
function startDownload() {
  const link = document.querySelector("a[data-download]");
  if (!link || history.state?.downloaded === link.href) return;
  history.replaceState({ downloaded: link.href }, "");
  link.click();
}

addEventListener("load", () => {
  startDownload();
  new MutationObserver(startDownload).observe(document.body, { childList: true, subtree: true });
});

// By the second click, another row can have slid under the pointer. A browser counts the clicks,
// even across a page load; a slow or shaky hand is known by the place and the time.
const DOUBLE_CLICK = { milliseconds: 700, pixels: 8 };
let pressed = null;

document.addEventListener("click", (event) => {
  if (!event.detail) return; // A key did it.
  const sends = event.target.closest("button")?.form?.method === "post";
  const again = pressed && event.timeStamp - pressed.timeStamp < DOUBLE_CLICK.milliseconds &&
    Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) < DOUBLE_CLICK.pixels;
  if (again || sends && event.detail > 1) {
    event.preventDefault();
    event.stopPropagation();
  } else if (sends && event.target.closest("[data-in-place], [data-live]")) {
    pressed = event;
  }
}, true);
