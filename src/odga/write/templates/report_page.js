// What concerns the page as a whole.
addEventListener("beforeprint", () => {
  const folded = all("details:not([open])");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
