// Goes on with a search that the server broke off, until the page is full or all is searched.
// If a request fails, the link that does the same by hand is still there.
"use strict";

async function lookFurther() {
  let link;
  while ((link = document.querySelector("#further [data-more]"))) {
    const response = await fetch(link.dataset.more);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const further = page.getElementById("further");
    if (!further) return;
    document.getElementById("found").append(...page.querySelectorAll("#found > tr"));
    document.getElementById("further").replaceWith(further);
  }
}

lookFurther();
