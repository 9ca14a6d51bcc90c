// The samples on the axes that the reader chooses, coloured by any annotation.
const MOST_LABELS = 12;
const shade = (share) => `hsl(${Math.round(260 - 205 * share)}, 70%, ${Math.round(28 + 22 * share)}%)`;
const valueOf = ({ levels, values }, index) => (levels ? (levels[values[index]] ?? null) : values[index]);

function paletteOf({ levels, values }) {
  if (levels) return { colour: colourOf, keys: levels.map((name, code) => ({ name, colour: colourOf(code) })) };
  const [low, high] = extent(values);
  const colour = (value) => (value === null ? NEUTRAL : shade((value - low) / (high - low || 1)));
  const steps = [1, 0.75, 0.5, 0.25, 0].map((share) => low + share * (high - low));
  return { colour, keys: steps.map((value) => ({ name: brief(value), colour: colour(value) })) };
}

// In place of a second axis, the annotation itself.
function rowsOf({ name, levels, values }) {
  if (!levels) return { title: name, values };
  const names = values.includes(-1) ? [...levels, levels.length ? "unknown" : ""] : levels;
  return { title: "", names, values: values.map((code, index) => (code < 0 ? levels.length : code) + jitter(index)) };
}

for (const figure of document.querySelectorAll(".explorer")) {
  const { ids, nKnown, nAll, axes, scores, annotations } = dataOf(figure);
  const colourings = [...annotations, { name: "none", levels: [], values: ids.map(() => -1) }];
  const choices = { scores: scores.map(({ name }) => name), x: axes, y: [...axes, "as the colour"], colour: colourings.map(({ name }) => name) };
  const [search, status] = [figure.querySelector("input"), figure.querySelector("[role=status]")];
  const menu = (name) => figure.querySelector(`select[name=${name}]`);

  const render = () => {
    const [chosen, colouring] = [scores[menu("scores").value], colourings[menu("colour").value]];
    const axis = (name) => ({ title: axes[menu(name).value], ...chosen.axes[menu(name).value] });
    const { colour, keys } = paletteOf(colouring);
    const query = search.value.trim().toLowerCase();
    const isFound = ids.map((id) => query !== "" && id.toLowerCase().includes(query));
    const nFound = isFound.filter(Boolean).length;
    const told = [...new Set([...annotations.slice(0, 2), colouring])];
    const points = ids.map((id, index) => ({
      colour: colour(colouring.values[index]),
      hollow: index >= nKnown,
      large: isFound[index],
      label: isFound[index] && nFound <= MOST_LABELS && id,
      about: [id, ...told.filter((note) => valueOf(note, index) !== null).map((note) => `${note.name}: ${valueOf(note, index)}`)].join("\n"),
    }));
    if (nKnown < ids.length) keys.unshift({ name: "new sample", colour: "#222", hollow: true });
    drawPlot(figure.querySelector(".plot"), { x: axis("x"), y: menu("y").value < axes.length ? axis("y") : rowsOf(colouring), points, keys });
    const some = ids.length < nAll && `These are a random ${ids.length.toLocaleString("en")} of ${nAll.toLocaleString("en")}, with more of small groups.`;
    status.textContent = [some, query && `${nFound} found.`].filter(Boolean).join(" ");
  };

  for (const [name, options] of Object.entries(choices)) {
    menu(name).append(...options.map((text, index) => new Option(text, index)));
    menu(name).parentElement.hidden = options.length < 2;
    menu(name).addEventListener("change", render);
  }
  menu("y").value = 1;
  menu("colour").value = Math.max(colourings.findIndex(({ levels }) => levels?.length > 1 && levels.length <= ids.length / 2), 0);
  search.addEventListener("input", render);
  onClick(figure, "svg", () => downloadSvg(figure.dataset.title, figure.querySelector("svg")));
  onClick(figure, "csv", () => {
    const chosen = scores[menu("scores").value];
    const rows = ids.map((id, i) => [id, ...chosen.axes.map(({ values }) => values[i]), ...annotations.map((note) => valueOf(note, i))]);
    downloadCsv(`${figure.dataset.title} ${chosen.name}`, [["sample", ...axes, ...annotations.map(({ name }) => name)], ...rows]);
  });
  render();
}
