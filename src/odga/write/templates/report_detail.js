// Opens a row's detail from the tables or the map, and closes it.
const TAP_REACH = 24; // pixels from a dot of the map
if (byId("detail")) enlivenDetail(byId("detail"), JSON.parse(byId("details").textContent));

function enlivenDetail(dialog, details) {
  const neighbours = { previous: undefined, next: undefined };
  const columns = JSON.parse(byId("downloadable").textContent);
  const dots = all("#map [data-open]").reverse();

  function open(rank) {
    const row = document.querySelector(`#rows [data-open="${rank}"]`);
    const text = (selector) => row.querySelector(selector).textContent;
    const place = all("th small", row).map((fact) => fact.textContent);
    byId("detail-title").textContent = text("button");
    byId("detail-facts").textContent = [...place, `rank ${rank}`, `score ${text(".score").replace(" ", ", ")}`].join(" · ");
    showRowDetail({ ...details[rank], reason: text(".reason span") }, new Map(columns.map((column) => [column[0], column[row.dataset.place]])));

    const matches = all("#rows tbody tr:not([hidden])");
    const index = matches.indexOf(row);
    Object.assign(neighbours, { previous: matches[index - 1], next: matches[index + 1] });
    // Not `disabled`, which would drop the focus at the end of the list.
    for (const id in neighbours) byId(id).setAttribute("aria-disabled", !neighbours[id]);
    if (!dialog.open) {
      dialog.showModal();
      byId("close").focus(); // A notebook's frame refuses the autofocus attribute.
    }
    dialog.scrollTop = 0;
  }

  function nearestDot({ clientX, clientY }) {
    const distance = (dot) => {
      const { x, y, width, height } = dot.getBoundingClientRect();
      return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
    };
    return dots.filter((dot) => distance(dot) <= TAP_REACH).sort((a, b) => distance(a) - distance(b))[0];
  }

  function openerOf(event) {
    const { target } = event;
    if (target.closest("#map")) return target.closest("[data-open]") ?? nearestDot(event);
    const isSelecting = target.closest("th small") || (!target.closest("button") && !getSelection().isCollapsed);
    return isSelecting ? null : target.closest("[data-open]");
  }

  // A click that starts on the sheet and ends beside it is also reported as one on the dialog, that is, its backdrop.
  let isPressOutside = false;
  let wasOpenAtFirstClick = false;
  document.addEventListener("pointerdown", ({ target }) => (isPressOutside = target === dialog));
  document.addEventListener("click", (event) => {
    if (event.detail <= 1) wasOpenAtFirstClick = dialog.open;
    else if (!wasOpenAtFirstClick) return; // the rest of a double click that opened it
    const { target } = event;
    if (!dialog.open) {
      const opener = openerOf(event);
      if (opener && event.detail <= 1) open(opener.dataset.open);
    } else if (neighbours[target.id]) open(neighbours[target.id].dataset.open);
    else if (target.id === "close" || (target === dialog && isPressOutside)) dialog.close();
  });

  // The map is one stop for the Tab key, however many rows it has.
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
