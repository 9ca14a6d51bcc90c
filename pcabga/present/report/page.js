// Bring each part of the page to life.
const titleOf = (part) => part.closest("section, dialog").querySelector("h2, h3").textContent;
const sources = (await unpacked(card)).map((data) => new Genes(data));
const tables = [];

if (sources.length) startSearch(document.querySelector("search"), sources);

for (const holder of all(".data-table")) {
  const genes = sources.find(({ name }) => name === holder.dataset.source);
  const table = new DataTable(holder, await unpacked(holder), genes);
  tables.push(table);
  genes?.tables.push(table);
  keepFitted(holder, () => table.render());
}

for (const listing of all(".listing")) {
  const table = listing.querySelector("table");
  linkGenes(table, sources);
  keepFitted(listing, () => fitTable(table));
  onClick(listing, "csv", () => downloadCsv(titleOf(listing), cellsOf(table)));
}

for (const figure of all(".explorer")) startExplorer(figure, await unpacked(figure));

for (const figure of all(".heat-map")) {
  const [holder, cells] = [figure.querySelector(".plot"), await unpacked(figure)];
  keepFitted(holder, () => drawHeatMap(holder, cells));
}

// A figure is matplotlib's image, or a drawing of the page's own.
for (const figure of all("figure")) {
  const address = () => figure.querySelector("img")?.src ?? svgAddress(figure.querySelector("svg"));
  const enlarge = () => {
    const dialog = document.querySelector("#enlarged");
    Object.assign(dialog.querySelector("img"), { src: address(), alt: titleOf(figure) });
    dialog.showModal();
  };
  onClick(figure, "svg", () => download(titleOf(figure), "svg", address()));
  onClick(figure, "enlarge", enlarge);
  figure.querySelector("img")?.addEventListener("click", enlarge);
}

// The menu marks the section that is being read.
addEventListener("scroll", () => {
  const entries = all("nav a");
  const current = entries.findLast(({ hash }) => document.querySelector(hash).getBoundingClientRect().top < innerHeight / 3);
  for (const entry of entries) entry.ariaCurrent = entry === current ? "location" : null;
});

// Tables are fitted to the paper, and short ones are printed whole.
for (const [type, isPrinting] of [["beforeprint", true], ["afterprint", false]]) {
  addEventListener(type, () => {
    document.body.classList.toggle("printing", isPrinting);
    for (const table of tables) table[isPrinting ? "renderForPrint" : "render"]();
    all(".listing table").forEach(fitTable);
  });
}

document.body.ariaBusy = null;
