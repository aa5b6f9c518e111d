// Fills row_detail.html with what row_detail.py made. The user's text goes in through textContent only.
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const thousands = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// The pieces that differences.py made. A cell with folded ones opens when it gets the focus.
function cellOf(pieces, className = "") {
  const parts = pieces.map(([text, style]) => (style === "fold" ? element("span", style, element("span", "", text)) : style ? element("mark", "", text) : text));
  const cell = element("span", `cell ${className}`, ...parts);
  if (cell.querySelector(".fold")) Object.assign(cell, { tabIndex: 0, title: "Click to see all of it" });
  return cell;
}

function showRowDetail({ reason, peers = ["ordinary rows that resemble this one in its other columns"], suggestions = [], plots = [], texts = [], comparisons = [], events = [] }, wholeCells) {
  const copyOf = (id) => byId(id).content.firstElementChild.cloneNode(true);
  const fill = (elements, contents) => contents.forEach((content, i) => (elements[i].textContent = content));

  function suggestion([column, value, suggested, isSure]) {
    const note = element("span", "note", isSure ? " a sure suggestion" : " a suggestion");
    return element("li", "", element("b", "", column), ": ", cellOf(value), " → ", cellOf(suggested, "suggested"), note);
  }

  function plot([title, viewBox, paths, labels]) {
    const figure = copyOf("plot");
    const [caption, svg] = figure.children;
    const add = (tag, attributes) => {
      const mark = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
      for (const name in attributes) mark.setAttribute(name, attributes[name]);
      return mark;
    };
    caption.textContent = title;
    svg.setAttribute("viewBox", viewBox);
    svg.setAttribute("aria-label", title);
    for (const style in paths) add("path", { class: style, d: paths[style] });
    for (const [x, y, label, style] of labels) add("text", { x, y, class: style }).textContent = label;
    return figure;
  }

  function text(columnAndText) {
    const figure = copyOf("text");
    fill(figure.children, columnAndText);
    return figure;
  }

  // Each in a box of its own, so that a line does not end at the hyphen of a date.
  function words(sentence) {
    const boxed = (word) => element("span", "word", word);
    return sentence.split(/( )/).map((part) => (part.includes("-") ? boxed(part) : part));
  }

  function comparison([column, value, similar, blame, gauge]) {
    const line = copyOf("comparison");
    const [range, drawing] = line.querySelectorAll("span");
    fill([line.cells[0], line.cells[3]], [column, blame ? `${blame}%` : ""]);
    const [whole, cut] = [wholeCells.get(column), value.length - 1];
    const isCut = /…"?$/.test(value) && whole;
    line.cells[1].append(...(isCut ? [cellOf([[whole.slice(0, cut), ""], [whole.slice(cut), "fold"]])] : words(value)));
    range.append(...words(similar));
    line.classList.toggle("blamed", blame >= 10);
    drawing.hidden = !gauge;
    if (gauge) ["--value", "--low", "--high"].forEach((name, i) => drawing.style.setProperty(name, `${gauge[i]}%`));
    return line;
  }

  byId("detail-reason").textContent = `${reason}.`;
  byId("peers").textContent = peers;
  byId("suggestions").replaceChildren(...suggestions.map(suggestion));
  byId("plots").replaceChildren(...plots.map(plot));
  byId("texts").replaceChildren(...texts.map(text));
  byId("comparisons").tBodies[0].replaceChildren(...comparisons.map(comparison));
  showEvents(events);
  byId("compared").hidden = !comparisons.length;
}
