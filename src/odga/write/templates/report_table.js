// Sorts and filters the table. Its rows come with the page, so that a viewer without scripts shows them too.
const FIRST_ROWS = 20;
const table = document.getElementById("rows");
if (table) enliven(table);

function enliven(table) {
  const [search, runnersUp, status, showAll] = ["search", "runners-up", "status", "show-all"].map((id) =>
    document.getElementById(id),
  );
  const groupButtons = [...document.querySelectorAll("button[data-group]")];
  const collator = new Intl.Collator(undefined, { numeric: true });
  const rows = [...table.tBodies[0].rows].map((element) => ({
    element,
    rank: Number(element.dataset.open),
    row: Number(element.dataset.row),
    score: Number(element.dataset.score),
    reason: element.querySelector(".reason").textContent,
    text: `${element.dataset.row} ${element.textContent}`.toLowerCase(),
    dot: document.querySelector(`#map [data-open="${element.dataset.open}"]`),
  }));
  let group = null;
  let limit = FIRST_ROWS;

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    let count = 0;
    for (const { element, text, dot } of rows) {
      const matches =
        (runnersUp.checked || element.classList.contains("flagged")) &&
        (group === null || element.dataset.group === group.dataset.group) &&
        words.every((word) => text.includes(word));
      count += matches;
      element.hidden = !matches || count > limit;
      element.classList.toggle("match", matches);
      dot?.classList.toggle("faded", !matches);
    }
    const among = group ? ` in the group “${group.querySelector("span").textContent}”` : "";
    status.textContent = count
      ? `Showing ${Math.min(count, limit)} of ${count} listed ${count === 1 ? "row" : "rows"}${among}.`
      : `No listed row${among} matches.`;
    showAll.hidden = count <= limit;
  }

  function sortBy(button) {
    const key = button.dataset.sort;
    const before = button.parentElement.getAttribute("aria-sort");
    const descending = before ? before === "ascending" : key === "score";
    table.querySelector("[aria-sort]").removeAttribute("aria-sort");
    button.parentElement.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const compare = key === "reason" ? collator.compare : (a, b) => a - b;
    rows.sort((a, b) => (descending ? -1 : 1) * compare(a[key], b[key]) || a.rank - b.rank);
    table.tBodies[0].append(...rows.map((row) => row.element));
    filter();
  }

  function choose(button) {
    group = group === button ? null : button;
    for (const other of groupButtons) other.setAttribute("aria-pressed", other === group);
    filter();
  }

  for (const button of table.querySelectorAll("[data-sort]")) button.addEventListener("click", () => sortBy(button));
  for (const button of groupButtons) button.addEventListener("click", () => choose(button));
  search.addEventListener("input", filter);
  runnersUp.addEventListener("change", filter);
  showAll.addEventListener("click", () => {
    const firstNew = table.querySelector(".match[hidden] button");
    limit = Infinity;
    filter();
    firstNew.focus(); // The button that had the focus is gone.
  });
  filter();
}
