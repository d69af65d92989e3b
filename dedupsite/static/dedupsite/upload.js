// Adds dropping and a progress bar to the upload form, which also works without this script.
"use strict";

function enhance(form) {
  const input = form.querySelector("input[type=file]");
  const zone = form.querySelector(".drop");
  const bar = form.querySelector("progress");
  const button = form.querySelector("button.primary");
  const errors = form.querySelector("#upload-errors");

  function complain(text) {
    const note = Object.assign(document.createElement("p"), { className: "errornote", textContent: text });
    errors.replaceChildren(note);
  }

  function finish(request) {
    bar.hidden = true;
    button.disabled = false;
    const refusal = request.response?.querySelector("#upload-errors");
    if (request.status === 200) location.assign(request.responseURL);
    else if (refusal) errors.replaceChildren(...refusal.children);
    else complain(form.dataset.failed);
  }

  // Only a new collection is asked for its purpose.
  const name = form.querySelector("[name=collection]");
  function askPurpose() {
    form.querySelector("#purpose").hidden = [...(name.list?.options ?? [])].some(({ value }) => value === name.value);
  }
  name.addEventListener("input", askPurpose);
  askPurpose();

  // The whole page takes the drop: a near miss would make the browser open the file.
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    zone.classList.remove("over");
    input.files = event.dataTransfer.files;
    button.focus();
  });

  // With nothing to send, the button asks for the files, and sends them once they are chosen.
  let asked = false;
  input.addEventListener("cancel", () => (asked = false));
  input.addEventListener("change", () => {
    if (asked && input.files.length) form.requestSubmit();
    asked = false;
  });

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    asked = !input.files.length && !form.elements.text.value.trim();
    if (asked) return input.click();
    const large = [...input.files].find((file) => file.size > Number(form.dataset.limit));
    if (large) return complain(`${large.name}: ${form.dataset.tooLarge}`);
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.responseType = "document";
    request.upload.onprogress = (sent) => Object.assign(bar, { max: sent.total, value: sent.loaded });
    request.onloadend = () => finish(request);
    errors.replaceChildren();
    bar.hidden = false;
    button.disabled = true;
    const data = new FormData(form);
    // As a file, pasted text is not held to the small limit on form fields.
    if (data.get("text").trim()) data.append("file", new File([data.get("text")], "pasted.txt"));
    data.delete("text");
    request.send(data);
  });
}

document.querySelectorAll("form#upload").forEach(enhance);
