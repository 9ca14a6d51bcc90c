// Values around zero as colours, with the rows' names beside them and the columns' names or groups below.
function heatColour(share) {
  if (share === null) return PALE;
  const [end, strength] = [share > 0 ? HIGH : LOW, Math.min(Math.abs(share), 1)];
  return `rgb(${[1, 3, 5].map((at) => Math.round(255 + strength * (parseInt(end.slice(at, at + 2), 16) - 255)))})`;
}

// Names lie flat if they fit, stand upright if there is room for that, and are otherwise left to the tooltip.
function addColumnNames(svg, names, left, step, top) {
  const isFlat = widest(names.flatMap((name) => name.split(" "))) < step - 4;
  const lines = names.map((name) => wrapped(name, isFlat ? step - 4 : step >= 2 * LINE ? 160 : Infinity));
  if (step < LINE - 3) return top;
  const isRoomy = lines.every(({ length }) => isFlat || LINE * length <= step + 3);
  const fitting = isRoomy ? lines : names.map((name) => wrapped(name, Infinity));
  fitting.forEach((own, column) => {
    const x = left + (column + 0.5) * step;
    if (isFlat) addLines(svg, own, x, top + 2 + (LINE * own.length) / 2, { "text-anchor": "middle" });
    else addLines(svg, own, -top - 4, x, { "text-anchor": "end", transform: "rotate(-90)" });
  });
  return top + 8 + (isFlat ? LINE * Math.max(...fitting.map(({ length }) => length)) : widest(fitting.flat()));
}

function drawHeatMap(holder, { rows, columns, values, meaning, reach, marked, groups }) {
  const { svg, width, finish } = newDrawing(holder, `A heat map of ${meaning}`);
  const names = rows.map((name) => wrapped(name, width * 0.45));
  const tops = names.reduce((edges, { length }) => [...edges, edges.at(-1) + LINE * length + (marked ? 4 : 0)], [groups ? 14 : 0]);
  const left = widest(names.flat()) + 8;
  const step = Math.min((width - left) / columns.length, 110);
  const cells = add(svg, "g", { "shape-rendering": "crispEdges" });
  const addCell = (column, y, height, fill) => add(cells, "rect", { x: (left + column * step).toFixed(1), y, width: (step + 0.1).toFixed(1), height, fill });
  groups?.codes.forEach((code, column) => addCell(column, 0, 10, colourOf(code)));
  values.forEach((own, row) => {
    const middle = (tops[row] + tops[row + 1]) / 2;
    addLines(svg, names[row], left - 5, middle, { "text-anchor": "end" });
    own.forEach((value, column) => {
      addCell(column, tops[row], tops[row + 1] - tops[row], heatColour(value === null ? null : value / (reach || 1)));
      if (marked?.[row][column]) add(svg, "circle", { class: "mark", cx: left + (column + 0.5) * step, cy: middle, r: 3, stroke: "#fff" });
    });
  });
  let end = addColumnNames(svg, columns, left, step, tops.at(-1)) + 4;
  if (groups) end = addLegend(svg, groups.levels.map((name, code) => ({ name, colour: colourOf(code) })), end, width);
  const shades = [-1, -0.5, 0.5, 1].map((share) => ({ name: formatted(share * reach, 2), colour: heatColour(share) }));
  finish(addLegend(svg, [...shades, { name: meaning, colour: "none" }], end, width));

  followPointer(svg, (x, y) => {
    const [row, column] = [tops.findIndex((top) => top > y) - 1, Math.floor((x - left) / step)];
    if (values[row]?.[column] === undefined) return null;
    const group = groups ? ` (${textAt(groups, column)})` : "";
    return { about: () => `${rows[row]}\n${columns[column]}${group}\n${formatted(values[row][column])}` };
  });
}
