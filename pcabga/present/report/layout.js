// No column goes out of view: long text wraps, and a table that is still too wide gives each row several lines.
const mayWrap = (text) => text.length > (text.includes(" ") ? 18 : 30);

function fitTable(table) {
  const titles = all("th", table).map((heading) => heading.textContent);
  for (const cell of all("td", table)) {
    cell.dataset.title = titles[cell.cellIndex];
    cell.classList.toggle("long", mayWrap(cell.textContent));
  }
  table.classList.remove("stacked");
  table.classList.toggle("stacked", table.offsetWidth > table.parentElement.clientWidth);
}

function tableRow(cells) {
  return element("tr", {}, ...cells.map((cell) => element("td", { className: typeof cell === "number" ? "number" : "" }, formatted(cell))));
}

function smallTable(titles, rows) {
  const headings = titles.map((title, at) => element("th", { scope: "col", className: typeof rows[0][at] === "number" ? "number" : "" }, title));
  return element("table", {}, element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...rows.map(tableRow)));
}
