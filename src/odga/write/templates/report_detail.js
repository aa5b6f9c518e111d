// Opens a row against similar ones, from the table or the map. The user's text goes in through textContent only.
const byId = (id) => document.getElementById(id);
if (byId("detail")) enliven(byId("detail"), JSON.parse(byId("details").textContent));

function enliven(dialog, details) {
  const neighbours = { previous: undefined, next: undefined };

  function open(rank) {
    const row = document.querySelector(`#rows [data-open="${rank}"]`);
    const text = (selector) => row.querySelector(selector).textContent;
    const facts = [text("th small"), `rank ${rank}`, `score ${text(".score").replace(" ", ", ")}`];
    byId("detail-title").textContent = text("button");
    byId("detail-facts").textContent = facts.filter(Boolean).join(" · ");
    byId("detail-reason").textContent = `${text(".reason")}.`;
    byId("comparisons").tBodies[0].replaceChildren(...details[rank].map(comparison));

    const matches = [...document.querySelectorAll("#rows .match")];
    const place = matches.indexOf(row);
    Object.assign(neighbours, { previous: matches[place - 1], next: matches[place + 1] });
    // Not `disabled`, which would drop the focus at the end of the list.
    for (const id in neighbours) byId(id).setAttribute("aria-disabled", !neighbours[id]);
    if (!dialog.open) {
      dialog.showModal();
      byId("close").focus(); // A notebook's frame refuses the autofocus attribute.
    }
    dialog.scrollTop = 0;
  }

  document.addEventListener("click", ({ target }) => {
    const opener = target.closest("[data-open]");
    const isSelectingText = target.closest("td") && !getSelection().isCollapsed;
    if (opener && !isSelectingText) open(opener.dataset.open);
    else if (neighbours[target.id]) open(neighbours[target.id].dataset.open);
    else if (target === dialog || target.id === "close") dialog.close();
  });

  // The map is one stop for the Tab key, however many rows it has.
  const dots = [...document.querySelectorAll("#map [data-open]")].reverse();
  for (const [place, dot] of dots.entries()) {
    dot.addEventListener("keydown", (event) => {
      const next = dots[place + { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key]];
      if (next) {
        for (const other of dots) other.tabIndex = other === next ? 0 : -1;
        next.focus();
      } else if (event.key === "Enter" || event.key === " ") open(dot.dataset.open);
      else return;
      event.preventDefault();
    });
  }
}

function comparison([column, value, similar, blame, gauge]) {
  const line = byId("comparison").content.firstElementChild.cloneNode(true);
  const [range, drawing] = line.querySelectorAll("span");
  line.cells[0].textContent = column;
  line.cells[1].textContent = value;
  line.cells[3].textContent = blame ? `${blame}%` : "";
  line.classList.toggle("blamed", blame >= 10);
  range.textContent = similar;
  drawing.hidden = !gauge;
  if (gauge) ["--value", "--low", "--high"].forEach((name, i) => drawing.style.setProperty(name, `${gauge[i]}%`));
  return line;
}
