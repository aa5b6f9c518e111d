// Shows what row_view.py made: one row, against similar ones.
function showRow({ title, facts, isFlagged, detail, findings, numbers, similar }, { findings: listed, recent }) {
  byId("title").textContent = title;
  byId("flag").textContent = isFlagged ? "flagged" : "not flagged";
  byId("flag").classList.toggle("flagged", isFlagged);
  byId("facts").textContent = facts.join(" · ");
  const textOf = (pieces) => pieces.map(([text]) => text).join("");
  showRowDetail(detail, new Map(similar.columns.map((name, at) => [textOf(name), textOf(similar.rows[0][at])])));
  const links = listed.flatMap(({ title, size }, finding) => (findings.includes(title) ? [button("link", `${title} (${thousands(size)})`, () => go({ finding }))] : []));
  byId("part-of").replaceChildren(...(links.length ? ["Decide on all such rows: ", ...links] : []));
  const lines = numbers.map((number, at) => element("tr", "", element("th", "", thousands(number)), ...cellsIn(similar, at)));
  fillTable(byId("similar"), [element("th", "", "Row"), ...headings(similar)], lines);
  byId("lately").hidden = !recent.length;
  byId("recent").textContent = `Real outliers: ${recent.filter(Boolean).length} of the last ${recent.length}`;
  byId("marks").replaceChildren(...recent.map((isReal) => element("span", isReal ? "real" : "")));
}
