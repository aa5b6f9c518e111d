// Downloads and copies the rows that pass the filter. Their texts come ready, with formulas defused.
if (byId("download")) enlivenDownloads(JSON.parse(byId("downloadable").textContent));
byId("download-cells")?.addEventListener("click", ({ target }) => save(target, [JSON.parse(byId("cells-csv").textContent)]));

function save(button, texts) {
  const link = document.createElement("a");
  // Without the mark at the start, Excel does not take the file for UTF-8.
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...texts], { type: "text/csv" }));
  link.download = button.dataset.name;
  link.click();
}

function enlivenDownloads(columns) {
  function chosenRows(separator) {
    const quoted = (text) => (/[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
    const places = [0, ...all("#rows tbody tr:not([hidden])").map((row) => row.dataset.place)];
    return places.map((place) => `${columns.map((column) => quoted(column[place])).join(separator)}\r\n`);
  }

  byId("download").addEventListener("click", ({ target }) => save(target, chosenRows(",")));

  // The older way to the clipboard, because a notebook's frame is refused the newer one.
  byId("copy").addEventListener("click", () => {
    const lines = chosenRows("\t"); // With tabs, a spreadsheet pastes them as cells.
    const supply = (event) => {
      event.clipboardData.setData("text/plain", lines.join(""));
      event.preventDefault();
    };
    document.addEventListener("copy", supply);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", supply);
    byId("copy").textContent = isCopied ? `Copied ${counted(lines.length - 1, "row")}` : "The browser refused";
    setTimeout(() => (byId("copy").textContent = "Copy"), 2500);
  });
}
