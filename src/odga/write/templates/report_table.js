// Sorts and filters the table. Its rows come with the page, so that a viewer without scripts shows them too.
const FIRST_ROWS = 20;
if (byId("rows")) enlivenTable(byId("rows"));

function enlivenTable(table) {
  const [search, runnersUp, showAll] = ["search", "runners-up", "show-all"].map(byId);
  const groupButtons = all("button[data-cause]");
  const columns = JSON.parse(byId("downloadable").textContent);
  const details = JSON.parse(byId("details").textContent);
  const findings = all("#findings .finding").map((finding) => [finding, searchable(textsIn(finding).join(" "))]);
  const collator = new Intl.Collator(undefined, { numeric: true });
  const dots = new Map(all("#map [data-open]").map((dot) => [dot.dataset.open, dot]));
  const rows = [...table.tBodies[0].rows].map((element) => ({
    element,
    rank: Number(element.dataset.open),
    row: Number(element.dataset.row),
    score: Number(element.dataset.score),
    reason: element.querySelector(".reason").textContent,
    causes: element.dataset.causes.split(" "),
    text: searchable([...all("th > *, .reason > *", element).map((part) => part.textContent), ...cellsOf(element)].join(" | ")),
  }));
  let group = null;
  let limit = FIRST_ROWS;

  // A row is also found by what only its detail and its download hold.
  function cellsOf({ dataset: { place, open } }) {
    const { suggestions = [], comparisons = [] } = details[open] ?? {};
    const own = columns.filter(([name]) => !/^(outlier_|is_outlier|reason|row$|line$)/.test(name));
    const suggested = suggestions.map(([, , pieces]) => pieces.map(([text]) => text).join(""));
    return [...own.filter((column) => column[place]).map((column) => `${column[0]} ${column[place]}`), ...suggested, ...comparisons.map((line) => line[1])];
  }

  function textsIn(finding) {
    return all("summary > *, td, th", finding).map((part) => part.textContent);
  }

  function findingLink(finding) {
    const link = element("button", "link", finding.querySelector(".title").textContent);
    link.addEventListener("click", () => {
      for (let part = finding; part; part = part.parentElement.closest("details")) part.open = true;
      finding.querySelector("summary").focus();
    });
    return link;
  }

  function filter() {
    const query = search.value.trim();
    const isFound = matcherFor(query);
    let count = 0;
    for (const { element, causes, text } of rows) {
      const matches =
        (runnersUp.checked || query !== "" || group !== null || element.classList.contains("flagged")) &&
        (group === null || causes.includes(group.dataset.cause)) &&
        isFound(text);
      count += matches;
      element.hidden = !matches;
      element.classList.toggle("later", matches && count > limit);
      dots.get(element.dataset.open)?.classList.toggle("faded", !matches);
    }
    const among = group ? ` in the finding “${group.closest("details").querySelector(".title").textContent}”` : "";
    const which = `${counted(count, "listed row")}${among}${query ? ` with “${query}”` : ""}`;
    const whole = group && !query && count < group.dataset.size ? ` The whole finding has ${counted(Number(group.dataset.size), "row")}.` : "";
    byId("status").textContent = count ? `Showing ${Math.min(count, limit)} of ${which}.${whole}` : `No listed row${among} matches.`;
    byId("printed-status").textContent = `${which}.${whole}`;
    byId("download").textContent = `Download ${counted(count, "row")}`;
    byId("download").disabled = byId("copy").disabled = !count;
    const holding = query ? findings.filter(([, text]) => isFound(text)) : [];
    byId("also").replaceChildren("Findings that hold it: ", ...holding.map(([finding]) => findingLink(finding)));
    byId("also").hidden = !holding.length;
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
    if (group) byId("rows-title").scrollIntoView();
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
