// Shows what finding_view.py made: the list of findings, and one of them with its changes and rows.
const openIn = ({ size, accepted, rejected }) => size - accepted - rejected;

function button(className, label, onClick) {
  const made = element("button", className, label);
  // The second half of a double click would hit whatever has taken the button's place.
  made.addEventListener("click", (event) => event.detail < 2 && onClick());
  return made;
}

function fillTable(table, titles, lines) {
  table.replaceChildren();
  table.createTHead().append(element("tr", "", ...titles));
  table.createTBody().append(...lines);
}

const headings = ({ columns, blamed }) => columns.map((name, i) => element("th", blamed[i] ? "blamed" : "", cellOf(name)));
const cellsIn = ({ rows, blamed }, at) => (rows[at] ?? []).map((cell, i) => element("td", blamed[i] ? "blamed" : "", cellOf(cell)));

function showList({ findings, finding, unlisted, together }) {
  const { "accept-sure": sure, "accept-rest": rest } = together;
  const item = (found, index) => {
    const [yes, no] = found.isList ? ["real", "fine"] : ["accepted", "rejected"];
    const counts = { open: openIn(found), [yes]: found.accepted, [no]: found.rejected };
    const standing = Object.entries(counts).filter(([, count]) => count).map(([word, count]) => `${thousands(count)} ${word}`);
    const opener = button(counts.open ? "" : "done", element("span", "", found.title), () => go({ finding: index }));
    opener.append(element("small", "", standing.join(" · ")));
    opener.setAttribute("aria-current", index === finding?.place.finding);
    return element("li", "", opener);
  };
  byId("list").replaceChildren(...findings.map(item));
  const current = byId("list").querySelector("[aria-current=true]");
  if (current) byId("list").scrollTop = current.offsetTop - byId("list").clientHeight / 2;
  byId("unlisted").textContent = unlisted ? `And ${counted(unlisted, "smaller finding")}, which --json lists.` : "";
  byId("rest").hidden = rest === sure;
  byId("rest").textContent = `Accept ${counted(rest, "open suggestion")}, sure or not`;
  byId("sure").hidden = !sure;
  byId("sure").lastElementChild.textContent = `Accept the ${thousands(sure)} sure`;
}

// `target` says to the server which change or cell is meant.
function decider(line, target, words) {
  const choice = (action, word, count) => {
    const made = button(`plain ${action}`, word, () => step(action, target, "Saved."));
    made.setAttribute("aria-pressed", count === line.size ? "true" : count ? "mixed" : "false");
    return made;
  };
  const cell = element("td", "decider", choice("accept", words[0], line.accepted), choice("reject", words[1], line.rejected));
  if (line.text !== null) cell.append(button("plain", "Edit", () => edit(cell.parentElement.querySelector(".new"), line.text, target)));
  return cell;
}

function edit(cell, text, target) {
  const field = Object.assign(element("textarea", ""), { value: text, rows: 1, ariaLabel: "The right value" });
  const save = () => step("accept", { ...target, typed: field.value }, "Saved your value.");
  field.addEventListener("keydown", (event) => {
    if (event.key === "Escape") show(state);
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!event.repeat) save();
  });
  cell.replaceChildren(field, button("plain", "Save", save), element("small", "", "Enter saves, and Escape cancels."));
  field.focus();
  field.setSelectionRange(text.length, text.length);
}

function showFinding({ place, title, facts, choices, mayAllow, covers, page, changes, rows, cells }) {
  const titles = (...texts) => texts.map((text) => element("th", "", text));
  const wordsFor = (line) => (line.new ? ["Accept", "Reject"] : [changes.total ? "Wrong" : "Outlier", "Fine"]);
  const newOf = (line) => element("td", "new", line.new ? cellOf(line.new, "suggested") : "");
  const classOf = (line) => (line.rejected === line.size ? "rejected" : "");

  function change(line) {
    const opener = button("link", counted(line.size, "row"), async () => {
      await go({ ...place, change: line.row, rows_from: 0 });
      byId("members-title").scrollIntoView({ block: "center" });
    });
    const value = element("td", "", cellOf(line.value), element("small", "", line.why));
    const count = element("td", "number", opener, element("small", "", line.trust));
    const target = { of_change: line.row };
    const choices = decider(line, target, wordsFor(line));
    if (mayAllow && classOf(line)) choices.append(element("small", "", button("link", "Keep as a rule", () => step("allow", target, byId("allow").dataset.saved))));
    return element("tr", classOf(line), value, newOf(line), count, choices);
  }

  function member(line, at) {
    const opener = element("th", "", button("link", thousands(line.row), () => go({ row: line.row })));
    const why = changes.total ? [] : [element("td", "why", line.why)];
    return element("tr", classOf(line), opener, decider(line, { of_row: line.row }, wordsFor(line)), ...why, newOf(line), ...cellsIn(cells, at));
  }

  function showPager(name, { total, lines }) {
    const [count, previous, next] = byId(`${name}-pager`).children;
    const from = place[`${name}_from`];
    count.parentElement.hidden = total <= page;
    count.textContent = `${thousands(from + 1)} to ${thousands(from + lines.length)} of ${thousands(total)} ${name}`;
    for (const [link, start] of [[previous, from - page], [next, from + page]]) {
      link.hidden = start < 0 || start >= total;
      link.onclick = () => go({ ...place, [`${name}_from`]: start });
    }
  }

  byId("work").classList.toggle("of-changes", changes.lines.some((line) => line.new));
  byId("finding-title").textContent = title;
  byId("finding-facts").textContent = `${facts}.`;
  byId("covers").textContent = covers;
  all("#finding-keys button").slice(0, 2).forEach((key, i) => {
    key.hidden = !choices;
    key.lastElementChild.textContent = choices?.[i];
  });
  byId("allow").hidden = !mayAllow;
  byId("changes-part").hidden = !changes.total;
  fillTable(byId("changes"), titles("Value", "New value", "In", ""), changes.lines.map(change));
  const own = titles("Row", "", ...(changes.total ? [] : ["Why"]), rows.lines.some((line) => line.new) ? "New value" : "");
  fillTable(byId("members"), [...own, ...headings(cells)], rows.lines.map(member));
  byId("all-members").hidden = place.change === null;
  byId("all-members").onclick = () => go({ ...place, change: null, rows_from: 0 });
  showPager("changes", changes);
  showPager("rows", rows);
}
