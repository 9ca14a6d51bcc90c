// Each gene's effect against its evidence, for the stratum and contrast that its table shows.
class Volcano {
  #rows = [];
  #ring;

  constructor(figure, table) {
    Object.assign(this, { figure, table });
  }

  ring(row) {
    this.#ring(this.#rows.indexOf(row));
  }

  // The table's rows have colour, and its first are named.
  draw(matching) {
    const { table } = this;
    const rows = (this.#rows = table.passing(Object.keys(MENU_COLUMNS)).filter((row) => table.at("p", row) !== null));
    const [isMatching, isNamed] = [new Set(matching), new Set(matching.slice(0, FIRST_ROWS))];
    const limit = table.menu("q").chosen ?? SIGNIFICANCE;
    const [higher, lower, unsure, hidden] = [
      { name: `up, q < ${limit}`, colour: HIGH, layer: 2, count: 0 },
      { name: `down, q < ${limit}`, colour: LOW, layer: 2, count: 0 },
      { name: `q ≥ ${limit}`, colour: NEUTRAL, layer: 1, count: 0 },
      { name: "not in the table", colour: PALE, layer: 0, count: 0 },
    ];
    const points = rows.map((row) => {
      const kind = !isMatching.has(row) ? hidden : table.at("q", row) >= limit ? unsure : table.at("effect", row) > 0 ? higher : lower;
      const gene = () => table.genes.withId(table.at("gene", row));
      kind.count += 1;
      return {
        colour: kind.colour,
        layer: kind.layer,
        radius: kind.layer && matching.length < 500 ? 4 : undefined,
        label: isNamed.has(row) && gene().name,
        about: () => this.#about(gene(), row),
        open: () => showGene(gene()),
      };
    });
    const keys = [higher, lower, unsure, hidden].filter(({ count }) => count);
    const place = Object.keys(MENU_COLUMNS).flatMap((name) => table.menu(name)?.chosen ?? this.#whole(name)).join(", ");
    this.figure.querySelector(".place").textContent = place;
    this.#ring = drawPlot(this.figure.querySelector(".plot"), {
      about: `A volcano of ${place}`,
      x: { title: `${table.named.effect.title}: ${place}`, values: rows.map((row) => table.at("effect", row)), including: 0 },
      y: this.#evidence(rows),
      points,
      keys: keys.map(({ name, colour, count }) => ({ name: `${name} (${count.toLocaleString("en")})`, colour })),
    });
  }

  #about({ title, description }, row) {
    const columns = this.table.columns.filter(({ name }) => ["stratum", "contrast", "effect", "q"].includes(name));
    return [title, description, ...columns.map((column) => `${column.title}: ${formatted(cellAt(column, row))}`)].filter(Boolean).join("\n");
  }

  // What a column holds, where no menu narrows it.
  #whole(name) {
    const levels = this.table.named[name]?.levels ?? [];
    return levels.length > 1 ? `every ${name}` : levels;
  }

  // Among thousands of cells, the best p-values are too small for a float.
  #evidence(rows) {
    const p = rows.map((row) => this.table.at("p", row));
    if (!p.includes(0)) return { title: "−log10 p", values: p.map((value) => -Math.log10(value)) };
    return { title: "t, without its sign", values: rows.map((row) => Math.abs(this.table.at("t", row))) };
  }
}
