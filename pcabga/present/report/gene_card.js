// All that the page knows of one gene: its values by group, its rows in every table, and its gene sets.
const card = document.querySelector("#gene");

function groupMeans({ genes: { means }, at }) {
  const row = means?.genes.indexOf(at) ?? -1;
  if (row < 0) return [];
  const own = (values, index) => values?.[row * means.names.length + index] ?? null;
  return means.names
    .map((name, index) => ({ name, code: means.groups[index], units: means.units[index], mean: own(means.mean, index), sd: own(means.sd, index) }))
    .filter(({ mean }) => mean !== null);
}

function singleSamples({ genes: { samples }, at }) {
  const values = samples?.values[samples.genes.indexOf(at)] ?? [];
  return values.map((value, index) => ({ value, id: samples.ids[index], code: samples.groups[index] }));
}

function plotOfValues({ genes, title }, means, samples) {
  const names = samples.length ? genes.samples.names : means.map(({ name }) => name);
  return {
    about: `${title} by group`,
    x: { title: genes.scale, values: [...samples.map(({ value }) => value), ...means.map(({ mean }) => mean)] },
    y: { names, values: [...samples.map(({ code }, index) => code + jitter(index)), ...means.map(({ name }) => names.indexOf(name))] },
    points: [
      ...samples.map(({ id, code, value }) => ({ colour: colourOf(code), about: () => `${id}\n${value}` })),
      ...means.map(({ name, code, mean, sd }) => ({
        colour: colourOf(code),
        large: true,
        span: sd === null ? null : [mean - sd, mean + sd],
        about: () => `${name}\nmean ${mean}`,
      })),
    ],
  };
}

function plotOfEffects(table, rows) {
  const names = rows.map((row) => Object.values(table.placeOf(row)).filter(Boolean).join(": "));
  return {
    about: "The gene's effects",
    x: { title: table.named.effect.title, values: rows.map((row) => table.at("effect", row)), including: 0 },
    y: { names, values: range(rows.length) },
    points: rows.map((row, index) => ({
      colour: NEUTRAL,
      large: true,
      span: table.at("low", row) === null ? null : [table.at("low", row), table.at("high", row)],
      about: () => names[index],
    })),
  };
}

function noteOnValues({ genes }, means, samples) {
  const hasSpread = means.some(({ sd }) => sd !== null);
  const isDraw = samples.length && samples.length < genes.samples.nAll;
  return [
    means.length && `A large point is a group's mean, after any adjustment or scaling${hasSpread ? ", and its bar the standard deviation within the group" : ""}.`,
    samples.length ? `Small points are ${isDraw ? `a draw of ${samples.length} ` : ""}single samples.` : genes.noSamples,
  ].filter(Boolean).join(" ");
}

function noteOnLeftOut({ genes: { leftOut }, at, reason }) {
  const seen = leftOut.nDetected?.[at] && `In the input it is above zero in ${leftOut.nDetected[at]} of ${counted(leftOut.nSamples, "sample")}, with a mean of ${leftOut.mean[at]}.`;
  return ["This gene is in the input, but was not analysed.", reason, seen].filter(Boolean).join(" ");
}

function rowsOfGene(table, { id }) {
  const code = table.named.gene?.levels.indexOf(id) ?? -1;
  const rows = code < 0 ? [] : table.rows.filter((row) => table.named.gene.codes[row] === code);
  return rows.sort((a, b) => collator.compare(Object.values(table.placeOf(a)), Object.values(table.placeOf(b))));
}

function excerpt(table, rows) {
  const columns = table.columns.filter(({ name }) => !["gene", "symbol", "description"].includes(name));
  const cells = rows.map((row) => columns.map((column) => cellAt(column, row)));
  return [element("h3", {}, table.title), smallTable(columns.map(({ title }) => title), cells)];
}

// The results that a gene lacks, and why.
function gapsOf(gene, tests, rows) {
  if (gene.reason) return noteOnLeftOut(gene);
  if (!tests) return "";
  if (!rows.length) return "This gene was tested, but the page has room only for those with more evidence. The result's table of markers has all.";
  const untested = tests.named.stratum?.levels.filter((stratum) => !rows.some((row) => tests.at("stratum", row) === stratum)) ?? [];
  return untested.length ? `It has too few counts to be tested in ${untested.join(", ")}.` : "";
}

function showGene(gene) {
  const [means, samples] = [groupMeans(gene), singleSamples(gene)];
  const listed = new Map(gene.genes.tables.map((table) => [table, rowsOfGene(table, gene)]));
  const tests = gene.genes.tables.find(({ holdsTests }) => holdsTests);
  const sets = [...gene.genes.sets].filter(([, members]) => members.has(gene.id)).map(([name]) => name);
  const part = (selector) => card.querySelector(selector);
  const hasValues = means.length + samples.length > 0;
  const plot = hasValues ? plotOfValues(gene, means, samples) : listed.get(tests)?.length ? plotOfEffects(tests, listed.get(tests)) : null;

  part("h2").textContent = gene.title;
  part(".description").textContent = gene.description;
  part(".answer").textContent = gapsOf(gene, tests, listed.get(tests));
  part("figure").hidden = !plot;
  part(".note").textContent = [plot && !hasValues && "The bar is the 95% interval.", !gene.reason && noteOnValues(gene, means, samples)].filter(Boolean).join(" ");
  part(".rows").replaceChildren(...[...listed].flatMap(([table, rows]) => (rows.length ? excerpt(table, rows) : [])));
  if (means.length) {
    const rows = means.map(({ name, units, mean, sd }) => [name, units, mean, sd]);
    part(".rows").append(element("h3", {}, "Groups"), smallTable(["group", "independent units", "mean", "standard deviation"], rows));
  }
  if (sets.length) part(".rows").append(element("h3", {}, "Gene sets"), element("p", { className: "quiet" }, sets.join(", ")));
  part("[name=csv]").hidden = !part("table");
  card.showModal();
  card.scrollTop = 0;
  if (plot) drawPlot(part(".plot"), plot);
  all("table", card).forEach(fitTable);
}

onClick(card, "csv", () => downloadCsv(card.querySelector("h2").textContent, all("table", card).flatMap((table) => [...cellsOf(table), []])));
