// Fills entity_events.html. The first line has the count of all events and the columns; the others begin with a mark.
function showEvents([[total, ...columns] = [], ...events]) {
  const [headings, body, note] = all("thead tr, tbody, .note", byId("events"));
  const line = ([isNamed, ...cells]) => element("tr", isNamed ? "blamed" : "", ...cells.map((cell) => element("td", "", cell)));
  byId("events").hidden = !events.length;
  headings.replaceChildren(...columns.map((name) => Object.assign(element("th", "", name), { scope: "col" })));
  body.replaceChildren(...events.map(line));
  const which = events.length < total ? `${events.length} of its ${thousands(total)} events` : "All its events";
  note.textContent = `${which}, in the order of the file.${events.some(([isNamed]) => isNamed) ? " Those with a value that the reason names are marked." : ""}`;
}
