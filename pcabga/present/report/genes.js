// Every gene of one table of data, whether it was analysed or not.
class Genes {
  tables = [];

  constructor(data) {
    Object.assign(this, data);
    this.sets = new Map(data.sets.map(([name, genes]) => [name, new Set(genes.map((at) => data.ids[at]))]));
    this.position = new Map(data.ids.map((id, at) => [id, at]));
    this.words = [data.ids, data.names].map((texts) => texts.map((text) => text.toLowerCase()));
  }

  gene(at) {
    const [id, name, description] = [this.ids[at], this.names[at], textAt(this.descriptions, at)];
    const isSymbol = name !== id && !description.startsWith(name.replace(/…$/, ""));
    const title = [isSymbol ? `${name} (${id})` : id, this.name].filter(Boolean).join(", in ");
    return { genes: this, at, id, name, title, description, reason: textAt(this.leftOut, at) };
  }

  withId(id) {
    return this.gene(this.position.get(id));
  }

  // The positions of the genes whose id or name, in lower case, passes a test.
  where(passes) {
    const [ids, names] = this.words;
    return range(ids.length).filter((at) => passes(ids[at]) || passes(names[at]));
  }

  called(name) {
    const lower = name.toLowerCase();
    return this.where((word) => word === lower).map((at) => this.gene(at));
  }

  // A table's cell as a link, if it names a gene or a set whose genes are known.
  linked(table, column, row) {
    const text = table.at(column, row);
    if (column === "gene" && this.position.has(text)) return link(text, () => showGene(this.withId(text)));
    return column === "gene_set" && this.sets.has(text) ? link(text, () => this.showSet(text, table.placeOf(row))) : null;
  }

  showSet(name, place) {
    const table = this.tables.find(({ holdsTests }) => holdsTests);
    table.choose({ ...place, set: name });
    table.search.value = "";
    table.render();
    table.holder.querySelector("[name=set]").focus({ preventScroll: true });
    table.holder.scrollIntoView();
  }
}

// A short listing names genes in any column. A name that several probes share could mean any of them, and gets no link.
function linkGenes(table, sources) {
  const column = all("th", table).findIndex((heading) => heading.textContent === "gene");
  for (const { cells } of column < 0 ? [] : table.tBodies[0].rows) {
    const [name, others] = [cells[column].textContent, cells[cells.length - 1].textContent.split(" ")];
    const called = sources.flatMap((genes) => genes.called(name));
    const meant = called.length > 1 ? called.filter(({ id }) => id === name || others.includes(id)) : called;
    if (meant.length === 1) cells[column].replaceChildren(link(name, () => showGene(meant[0])));
  }
}
