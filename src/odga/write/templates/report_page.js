// What the report's scripts share, and what concerns the page as a whole.
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Not links, which would lead a notebook's frame to the notebook's own address.
for (const button of all("[data-jump]")) {
  button.addEventListener("click", () => {
    byId(button.dataset.jump).scrollIntoView();
    byId(button.dataset.jump).focus();
  });
}

addEventListener("beforeprint", () => {
  const folded = all("details:not([open])");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
