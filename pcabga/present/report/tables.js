// Sorting, searching and downloading work on all of a table's rows, and only a page of them is in the document.
const PAGE = 15;
const collator = new Intl.Collator(undefined, { numeric: true });

for (const holder of document.querySelectorAll(".data-table")) {
  const columns = dataOf(holder);
  const rows = columns[0].map((_, row) => columns.map((column) => column[row]));
  const [search, body, status, more] = ["input", "tbody", "[role=status]", "[name=more]"].map((s) => holder.querySelector(s));
  const headings = [...holder.querySelectorAll("th")];
  const titles = headings.map((heading) => heading.textContent);
  let shown = PAGE;

  const found = () => {
    const query = search.value.trim().toLowerCase();
    return rows.filter((row) => !query || row.some((cell) => typeof cell === "string" && cell.toLowerCase().includes(query)));
  };

  const fill = (cell, value, column) => {
    cell.classList.toggle("number", typeof value === "number");
    if (titles[column] === "gene") writeGene(cell, String(value));
    else cell.textContent = typeof value === "number" && value && Math.abs(value) < 1e-3 ? value.toExponential(2) : (value ?? "");
  };

  const render = () => {
    const matching = found();
    body.replaceChildren();
    for (const row of matching.slice(0, shown)) {
      const line = body.insertRow();
      row.forEach((value, column) => fill(line.insertCell(), value, column));
    }
    status.textContent = `${Math.min(shown, matching.length)} of ${matching.length.toLocaleString("en")} rows`;
    more.hidden = matching.length <= shown;
  };

  const sortBy = (column) => {
    const sign = headings[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    rows.sort(({ [column]: a }, { [column]: b }) => {
      if (a === null || b === null) return (a === null) - (b === null);
      return sign * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
    });
    render();
  };

  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => sortBy(column));
    heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(column));
  });
  search.addEventListener("input", () => { shown = PAGE; render(); });
  more.addEventListener("click", () => { shown *= 4; render(); });
  onClick(holder, "csv", () => downloadCsv(holder.querySelector("h3").textContent, [titles, ...found()]));
  render();
}
