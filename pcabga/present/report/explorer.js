// The samples on the axes that the reader chooses, coloured by any annotation.
const MOST_LABELS = 12;
const shade = (share) => `hsl(${Math.round(260 - 205 * share)}, 70%, ${Math.round(28 + 22 * share)}%)`;
const valueOf = ({ levels, values }, index) => (levels ? (levels[values[index]] ?? null) : values[index]);

function paletteOf({ levels, values }) {
  if (levels) return { colour: colourOf, keys: levels.map((name, code) => ({ name, colour: colourOf(code) })) };
  const [low, high] = extent(values);
  const colour = (value) => (value === null ? NEUTRAL : shade((value - low) / (high - low || 1)));
  const steps = [0, 0.25, 0.5, 0.75, 1].map((share) => low + share * (high - low));
  return { colour, keys: steps.map((value) => ({ name: formatted(value), colour: colour(value) })) };
}

// In place of a second axis, the annotation itself.
function rowsOf({ name, levels, values }) {
  if (!levels) return { title: name, values };
  const names = values.includes(-1) ? [...levels, levels.length ? "unknown" : ""] : levels;
  return { names, values: values.map((code, index) => (code < 0 ? levels.length : code) + jitter(index)) };
}

function startExplorer(figure, { ids, nKnown, nAll, miscalled, axes, scores, annotations }) {
  const [search, status, holder] = ["input", "[role=status]", ".plot"].map((part) => figure.querySelector(part));
  const colourings = [...annotations, { name: "none", levels: [], values: ids.map(() => -1) }];
  const named = (items) => items.map((item) => [item.name, item]);
  const numbered = axes.map((title, index) => [title, index]);
  const menu = (title, name, options) => addMenu(figure.querySelector(".menus"), title, name, options, render);
  const scoring = menu("Scores", "scores", named(scores));
  const across = menu("Across", "x", numbered);
  const up = menu("Up", "y", [...numbered, ["as the colour", axes.length]]);
  const colouring = menu("Colour", "colour", named(colourings));
  const nMiscalled = miscalled.filter(Boolean).length;

  function render() {
    const axis = ({ text, chosen }) => ({ title: text, ...scoring.chosen.axes[chosen] });
    const { colour, keys } = paletteOf(colouring.chosen);
    const query = search.value.trim().toLowerCase();
    const isFound = ids.map((id) => query !== "" && id.toLowerCase().includes(query));
    const nFound = isFound.filter(Boolean).length;
    const [isNamed, nNamed] = query ? [isFound, nFound] : [miscalled, nMiscalled];
    const told = [...new Set([...annotations.slice(0, 2), colouring.chosen])];
    const notesOn = (index) => told.filter((note) => valueOf(note, index) !== null).map((note) => `${note.name}: ${valueOf(note, index)}`);
    const points = ids.map((id, index) => ({
      colour: colour(colouring.chosen.values[index]),
      hollow: index >= nKnown,
      crossed: miscalled[index],
      large: isFound[index],
      layer: Number(isFound[index]),
      label: isNamed[index] && nNamed <= MOST_LABELS && id,
      about: () => [id, ...notesOn(index)].join("\n"),
    }));
    if (nKnown < ids.length) keys.unshift({ name: "new sample", colour: INK, hollow: true });
    if (nMiscalled) keys.unshift({ name: "miscalled", crossed: true });
    const y = up.chosen < axes.length ? axis(up) : rowsOf(colouring.chosen);
    drawPlot(holder, { about: "The samples", x: axis(across), y, points, keys });
    status.textContent = [
      scores.length > 1 && `These are the ${scoring.text} scores.`,
      `Colour: ${colouring.text}.`,
      ids.length < nAll && `They are a random ${ids.length.toLocaleString("en")} of ${nAll.toLocaleString("en")}, with more of small groups.`,
      query && `${nFound} found.`,
    ].filter(Boolean).join(" ");
  }

  up.chosen = 1;
  colouring.chosen = colourings.find(({ levels }) => levels?.length > 1 && levels.length <= ids.length / 2);
  search.addEventListener("input", render);
  onClick(figure, "csv", () => {
    const rows = ids.map((id, i) => [id, ...scoring.chosen.axes.map(({ values }) => values[i]), ...annotations.map((note) => valueOf(note, i))]);
    downloadCsv(`samples ${scoring.text}`, [["sample", ...axes, ...annotations.map(({ name }) => name)], ...rows]);
  });
  keepFitted(holder, render);
}
