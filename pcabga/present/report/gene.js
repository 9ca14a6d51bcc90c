// One gene by group: each group's mean and effect, and the single samples if the result kept them.
const dialog = document.querySelector("#gene");
const genes = dataOf(dialog);
const genePosition = new Map(genes.ids.map((id, position) => [id, position]));

function writeGene(cell, text, id = text) {
  if (!genePosition.has(id)) return cell.replaceChildren(text);
  cell.replaceChildren(Object.assign(document.createElement("button"), { textContent: text, onclick: () => showGene(id) }));
}

// Short listings give symbols. One that several probes share could mean any of them, and gets no link.
for (const table of document.querySelectorAll(".listing table")) {
  const column = [...table.rows[0].cells].findIndex((cell) => cell.textContent === "gene");
  for (const row of column < 0 ? [] : table.tBodies[0].rows) {
    const text = row.cells[column].textContent;
    const probes = genes.ids.filter((_, position) => genes.symbols[position] === text);
    writeGene(row.cells[column], text, probes.length === 1 ? probes[0] : text);
  }
}

function showGene(id) {
  const [gene, { groups, statistics }] = [genePosition.get(id), genes];
  const statistic = (name, group) => statistics[name]?.[gene * groups.length + group] ?? null;
  const samples = genes.values[gene] ?? [];
  const drawn = statistics.effect && !statistics.mean ? "effect" : "mean";
  const means = groups.map((_, group) => statistic(drawn, group));
  dialog.querySelector("h3").textContent = genes.titles[gene];
  drawPlot(dialog.querySelector(".plot"), {
    x: { title: drawn === "mean" ? "Preprocessed value" : genes.effectName, values: [...samples, ...means] },
    y: { title: "", names: groups, values: [...samples.map((_, i) => genes.sampleGroups[i] + jitter(i)), ...groups.keys()] },
    points: [
      ...samples.map((value, i) => ({ colour: colourOf(genes.sampleGroups[i]), about: `${genes.samples[i]}\n${value}` })),
      ...groups.map((name, group) => ({ colour: colourOf(genes.colours[group]), large: true, about: `${name}\n${drawn} ${means[group]}` })),
    ],
  });
  const notes = [statistics.mean && "Large points are the groups' means.", genes.values.length && !samples.length && "The result keeps single samples for its leading genes only."];
  dialog.querySelector("p").textContent = notes.filter(Boolean).join(" ");

  const names = Object.keys(statistics);
  const titles = { effect: genes.effectName, low: "95% interval from", high: "to" };
  const table = dialog.querySelector("table");
  table.replaceChildren();
  dialog.querySelector("[name=csv]").hidden = table.hidden = !names.length;
  const heading = table.insertRow();
  for (const name of [genes.rowName, ...names]) heading.appendChild(document.createElement("th")).textContent = titles[name] ?? name;
  groups.forEach((name, group) => {
    const row = table.insertRow();
    for (const cell of [name, ...names.map((column) => statistic(column, group))]) row.insertCell().textContent = cell ?? "";
  });
  dialog.dataset.title = id;
  dialog.showModal();
}

onClick(dialog, "svg", () => downloadSvg(dialog.dataset.title, dialog.querySelector("svg")));
onClick(dialog, "csv", () => downloadCsv(dialog.dataset.title, cellsOf(dialog.querySelector("table"))));
