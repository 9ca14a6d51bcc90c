// Sorting and searching work on all of a table's rows, and only a page of them is in the document.
// Cells are set through textContent, so users' text stays text.
const PAGE = 25;
const collator = new Intl.Collator(undefined, { numeric: true });

for (const section of document.querySelectorAll(".data-table")) {
  const rows = JSON.parse(section.querySelector("script").textContent);
  const [search, body, status, more] = ["input", "tbody", "[role=status]", "button"].map((s) => section.querySelector(s));
  const headings = [...section.querySelectorAll("th")];
  let shown = PAGE;

  const render = () => {
    const query = search.value.trim().toLowerCase();
    const found = rows.filter((row) => !query || row.some((cell) => typeof cell === "string" && cell.toLowerCase().includes(query)));
    body.replaceChildren();
    for (const row of found.slice(0, shown)) {
      const line = body.insertRow();
      for (const cell of row) line.insertCell().textContent = cell ?? "";
    }
    status.textContent = `${Math.min(shown, found.length)} of ${found.length.toLocaleString("en")} rows`;
    more.hidden = found.length <= shown;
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
  render();
}
