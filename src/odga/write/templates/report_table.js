// Sorts and filters the table. Its rows come with the page, so that a viewer without scripts shows them too.
const FIRST_ROWS = 20;
if (byId("rows")) enlivenTable(byId("rows"));

function enlivenTable(table) {
  const [search, runnersUp, showAll] = ["search", "runners-up", "show-all"].map(byId);
  const groupButtons = all("button[data-group]");
  const collator = new Intl.Collator(undefined, { numeric: true });
  const dots = new Map(all("#map [data-open]").map((dot) => [dot.dataset.open, dot]));
  const rows = [...table.tBodies[0].rows].map((element) => ({
    element,
    rank: Number(element.dataset.open),
    row: Number(element.dataset.row),
    score: Number(element.dataset.score),
    reason: element.querySelector(".reason").textContent,
    text: searchable(all("th > *, .reason > *", element).map((part) => part.textContent).join(" | ")),
  }));
  let group = null;
  let limit = FIRST_ROWS;

  function filter() {
    const query = search.value.trim();
    const isFound = matcherFor(query);
    let count = 0;
    for (const { element, text } of rows) {
      const matches =
        (runnersUp.checked || query !== "" || element.classList.contains("flagged")) &&
        (group === null || element.dataset.group === group.dataset.group) &&
        isFound(text);
      count += matches;
      element.hidden = !matches;
      element.classList.toggle("later", matches && count > limit);
      dots.get(element.dataset.open)?.classList.toggle("faded", !matches);
    }
    const among = group ? ` in the group “${group.querySelector("span").textContent}”` : "";
    const which = `${counted(count, "listed row")}${among}${query ? ` with “${query}”` : ""}`;
    const whole = group && !query && count < group.dataset.size ? ` The whole group has ${counted(Number(group.dataset.size), "row")}.` : "";
    byId("status").textContent = count ? `Showing ${Math.min(count, limit)} of ${which}.${whole}` : `No listed row${among} matches.`;
    byId("printed-status").textContent = `${which}.${whole}`;
    byId("download").textContent = `Download ${counted(count, "row")}`;
    byId("download").disabled = byId("copy").disabled = !count;
    byId("clear").hidden = !group && !search.value;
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
    group = button;
    for (const other of groupButtons) other.setAttribute("aria-pressed", other === group);
    filter();
  }

  for (const button of all("[data-sort]", table)) button.addEventListener("click", () => sortBy(button));
  for (const button of groupButtons) button.addEventListener("click", () => choose(button === group ? null : button));
  search.addEventListener("input", filter);
  runnersUp.addEventListener("change", filter);
  byId("clear").addEventListener("click", () => {
    search.value = "";
    choose(null);
    search.focus(); // The button that had the focus is gone.
  });
  showAll.addEventListener("click", () => {
    const firstNew = table.querySelector(".later button");
    limit = Infinity;
    filter();
    firstNew.focus();
  });
  filter();
}
