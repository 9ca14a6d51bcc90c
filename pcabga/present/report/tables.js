// A table that is filtered, sorted and downloaded as a whole, with only its first rows in the document.
const [FIRST_ROWS, MOST_ROWS_PRINTED] = [15, 300];
const [ANY, MENU_COLUMNS] = [null, { stratum: "Stratum", contrast: "Contrast" }];
const cellAt = (column, row) => (column.levels ? textAt(column, row) : column.values[row]);

class DataTable {
  #order;
  #nShown = FIRST_ROWS;
  #filters = new Map();

  constructor(holder, { columns, holdsTests }, genes) {
    Object.assign(this, { holder, columns, holdsTests, genes });
    this.title = holder.querySelector("h3").textContent;
    this.search = holder.querySelector("input");
    this.named = Object.fromEntries(columns.map((column) => [column.name, column]));
    this.rows = range((columns[0].codes ?? columns[0].values).length);
    this.#order = [...this.rows];
    this.#addMenus();
    this.#addHeadings();
    this.search.addEventListener("input", () => this.#restart());
    onClick(holder, "more", () => {
      this.#nShown *= 4;
      this.render();
    });
    onClick(holder, "csv", () => {
      const rows = this.matching().map((row) => columns.map((column) => cellAt(column, row)));
      downloadCsv(this.title, [columns.map(({ title }) => title), ...rows]);
    });
    if (holdsTests) this.choose(this.#richest());
    if (holdsTests && this.named.p) this.volcano = new Volcano(holder.querySelector(".volcano"), this);
    else holder.querySelector(".volcano")?.remove();
  }

  at(name, row) {
    return this.named[name] ? cellAt(this.named[name], row) : null;
  }

  menu(name) {
    return this.#filters.get(name)?.menu;
  }

  // Menus that are not named go back to their first choice, which filters nothing.
  choose(choices) {
    for (const [name, { menu }] of this.#filters) menu.chosen = choices[name];
  }

  placeOf(row) {
    return Object.fromEntries(Object.keys(MENU_COLUMNS).map((name) => [name, this.at(name, row)]));
  }

  // The rows that pass the named menus, in the order of the table.
  passing(names = this.#filters.keys()) {
    const active = [...names].map((name) => this.#filters.get(name)).filter((filter) => filter && filter.menu.chosen !== ANY);
    const tests = active.map(({ menu, passes }) => passes.bind(null, menu.chosen));
    return this.#order.filter((row) => tests.every((test) => test(row)));
  }

  matching(rows = this.passing()) {
    const query = this.search.value.trim().toLowerCase();
    if (!query) return rows;
    const texts = this.columns.filter(({ levels }) => levels);
    const hits = texts.map(({ levels }) => levels.map((text) => text.toLowerCase().includes(query)));
    return rows.filter((row) => texts.some(({ codes }, at) => hits[at][codes[row]]));
  }

  render(nShown = this.#nShown) {
    const [matching, table] = [this.matching(), this.holder.querySelector("table")];
    const shown = matching.slice(0, nShown);
    table.tBodies[0].replaceChildren(...shown.map((row) => this.#line(row)));
    this.holder.querySelector("[role=status]").replaceChildren(...this.#status(shown.length, matching.length));
    this.holder.querySelector("[name=more]").hidden = shown.length === matching.length;
    fitTable(table);
    this.volcano?.draw(matching);
  }

  renderForPrint() {
    this.render(this.matching().length <= MOST_ROWS_PRINTED ? Infinity : this.#nShown);
  }

  #restart() {
    this.#nShown = FIRST_ROWS;
    this.render();
  }

  #addMenus() {
    const filter = (title, name, none, options, passes) => {
      const menu = addMenu(this.holder.querySelector(".menus"), title, name, [[none, ANY], ...options], () => this.#restart());
      this.#filters.set(name, { menu, passes });
    };
    for (const [name, title] of Object.entries(MENU_COLUMNS)) {
      const levels = this.named[name]?.levels.toSorted(collator.compare) ?? [];
      if (levels.length > 1) filter(title, name, "all", levels.map((level) => [level, level]), (level, row) => this.at(name, row) === level);
    }
    if (this.named.q?.values) {
      const limits = [0.1, SIGNIFICANCE, 0.01, 0.001].map((limit) => [`q < ${limit}`, limit]);
      filter("Evidence", "q", "any q", limits, (limit, row) => (this.at("q", row) ?? 1) < limit);
    }
    if (!this.holdsTests) return;
    filter("Direction", "direction", "up and down", [["up", 1], ["down", -1]], (sign, row) => sign * this.at("effect", row) > 0);
    const sets = [...this.genes.sets.keys()].sort(collator.compare).map((name) => [name, name]);
    filter("Gene set", "set", "all genes", sets, (name, row) => this.genes.sets.get(name).has(this.at("gene", row)));
  }

  #addHeadings() {
    const headings = this.columns.map((column) => {
      const heading = element("th", { scope: "col", className: column.values ? "number" : "" });
      heading.append(element("button", { type: "button", onclick: () => this.#sortBy(column, heading) }, column.title));
      return heading;
    });
    this.holder.querySelector("thead tr").append(...headings);
  }

  // The stratum and contrast in which most genes surely rise.
  #richest() {
    const found = this.rows.filter((row) => (this.at("q", row) ?? 1) < SIGNIFICANCE && this.at("effect", row) > 0);
    const byPlace = Map.groupBy(found.length ? found : this.rows.slice(0, 1), (row) => `${this.at("stratum", row)}\n${this.at("contrast", row)}`);
    const [most] = [...byPlace.values()].sort((a, b) => b.length - a.length);
    return this.placeOf(most[0]);
  }

  #sortBy(column, heading) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    this.#order.sort((first, second) => {
      const [a, b] = [cellAt(column, first), cellAt(column, second)];
      if (a === null || b === null) return (a === null) - (b === null);
      return sign * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
    });
    this.render();
  }

  #line(row) {
    const line = tableRow(this.columns.map((column) => this.genes?.linked(this, column.name, row) ?? cellAt(column, row)));
    for (const type of ["pointerenter", "focusin"]) line.addEventListener(type, () => this.volcano?.ring(row));
    for (const type of ["pointerleave", "focusout"]) line.addEventListener(type, () => this.volcano?.ring(null));
    return line;
  }

  // A search that finds nothing must not look like a typo when a menu hides the gene, or preprocessing dropped it.
  #status(nShown, nMatching) {
    const query = this.search.value.trim();
    const chosen = [...this.#filters.values()].filter(({ menu }) => menu.chosen !== ANY).map(({ menu }) => menu.text);
    const narrowed = [...chosen, ...(query ? [`matching “${query}”`] : [])].join("; ");
    const said = [`${nShown.toLocaleString("en")} of ${counted(nMatching, "row")}${narrowed && `: ${narrowed}`}.`];
    if (!query) return said;
    const nHidden = this.matching(this.rows).length - nMatching;
    const showAll = () => {
      this.choose({});
      this.#restart();
      this.search.focus();
    };
    if (nHidden) said.push(" ", link(`Show ${nHidden.toLocaleString("en")} more that the menus hide.`, showAll));
    const gene = this.named.gene && this.genes?.called(query)[0];
    if (gene?.reason) said.push(" ", link(gene.name, () => showGene(gene)), ` was not analysed. ${gene.reason}`);
    return said;
  }
}
