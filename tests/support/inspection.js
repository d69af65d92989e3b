// Runs in a page, and returns what tests/site/test_whole_site.py judges it by.
() => {
  for (const details of document.querySelectorAll("details")) details.open = true;
  const data = ".url, .pattern, .prose, .edits, .bars a, .scrolls td, kbd, #id_time_zone, textarea, script, style, [lang=en]:not(html)";
  const texts = [document.title];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) if (!walker.currentNode.parentElement.closest(data)) texts.push(walker.currentNode.data);
  for (const element of document.body.querySelectorAll("*")) {
    if (element.closest(".bars")) continue;
    for (const name of ["title", "aria-label"]) texts.push(element.getAttribute(name) ?? "");
    if (element.matches("input[type=submit]")) texts.push(element.value);
    if (/[a-z]{2} [a-z]+ [a-z]{2}/.test(element.placeholder)) texts.push(element.placeholder);
  }
  const shape = (element) => `${element.parentElement.className}>${element.tagName}.${element.getAttribute("class")}`;
  return {
    texts: texts.map((text) => text.trim()).filter(Boolean),
    links: [
      ...[...document.querySelectorAll("a[href]:not([href^='#'])")].map((link) => link.href),
      ...[...document.forms].filter((form) => form.method === "get").map((form) => {
        const address = new URL(form.getAttribute("action") ?? "", location);
        address.search = new URLSearchParams(new FormData(form));
        return address.href;
      }),
    ],
    posts: [...document.querySelectorAll("button, [type=submit]")].filter((button) => button.form?.method === "post")
      .map((button) => new URL(button.getAttribute("formaction") ?? button.form.getAttribute("action") ?? "", location).href),
    shapes: [...new Set([...document.body.querySelectorAll("*")].map(shape))],
  };
}
