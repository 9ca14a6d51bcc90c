// Points on two axes. An axis is {title, values}, with either `names` for 0, 1, ... or perhaps a `compression` of its ends.
const [TOP, MOST_KEYS, MOST_NAMED_ROWS, CROWD] = [10, 40, 80, 6000];

function extent(values) {
  const known = values.filter(Number.isFinite);
  return known.length ? [known.reduce((a, b) => Math.min(a, b)), known.reduce((a, b) => Math.max(a, b))] : [0, 1];
}

function scaleOf({ values, compression }, from, to) {
  const bent = (value) => (compression ? Math.asinh((value - compression.centre) / compression.width) : value);
  const [least, most] = extent(values);
  const margin = (bent(most) - bent(least)) * 0.05 || 1;
  const [low, high] = [bent(least) - margin, bent(most) + margin];
  const at = (value) => from + ((bent(value) - low) / (high - low)) * (to - from);
  const rough = (high - low) / Math.min(Math.max(Math.abs(to - from) / 55, 3), 9);
  const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const ticks = compression?.ticks ?? range(10).map((index) => (Math.ceil(low / step) + index) * step);
  const shown = ticks.filter((value) => bent(value) >= low && bent(value) <= high);
  return { at, ticks: shown.map((value) => [value, [String(Number(value.toPrecision(10)))]]) };
}

// Each name has a row, as high as the longest name needs.
function rowsScale(names, width) {
  const lines = names.length > MOST_NAMED_ROWS ? [] : names.map((name) => wrapped(name, width * 0.36));
  const least = Math.max(0, ...lines.map(({ length }) => LINE * length + 6));
  const step = Math.max(Math.min(400 / names.length, 60), least);
  return { at: (value) => TOP + (value + 0.5) * step, ticks: [...lines.entries()], bottom: TOP + step * names.length };
}

function addAxes(svg, x, y, width) {
  const titled = ({ title, compression }, room) => wrapped(title + (compression ? ", ends compressed" : ""), room);
  const height = Math.min(Math.max(width * 0.55, 260), 420);
  const up = y.names ? rowsScale(y.names, width) : { ...scaleOf(y, height, TOP), bottom: height };
  const { bottom } = up;
  const side = y.title ? titled(y, bottom - TOP) : [];
  const [left, right] = [LINE * side.length + widest(up.ticks.flatMap(([, lines]) => lines)) + 18, width - 14];
  const across = scaleOf(x, left, right);
  for (const [value, lines] of across.ticks) {
    add(svg, "path", { d: `M${across.at(value)} ${TOP}V${bottom}`, stroke: value ? "#eee" : "#bbb" });
    addLines(svg, lines, across.at(value), bottom + 12, { "text-anchor": "middle" });
  }
  for (const [value, lines] of up.ticks) {
    add(svg, "path", { d: `M${left} ${up.at(value)}H${right}`, stroke: "#eee" });
    addLines(svg, lines, left - 6, up.at(value), { "text-anchor": "end" });
  }
  add(svg, "path", { d: `M${left} ${TOP}V${bottom}H${right}`, stroke: INK, fill: "none" });
  const under = titled(x, right - left);
  addLines(svg, under, (left + right) / 2, bottom + 24 + (LINE * under.length) / 2, { "text-anchor": "middle" });
  addLines(svg, side, -(TOP + bottom) / 2, 2 + (LINE * side.length) / 2, { "text-anchor": "middle", transform: "rotate(-90)" });
  return { across: across.at, up: up.at, frame: { left, right, bottom }, end: bottom + 30 + LINE * under.length };
}

// A label takes the nearest free place beside its point, and is left out if there is none.
function addLabels(svg, points, { left, right, bottom }) {
  const taken = points.map(({ x, y }) => ({ x, y, width: 6, height: 6 }));
  const meet = (a, b) => 2 * Math.abs(a.x - b.x) < a.width + b.width && 2 * Math.abs(a.y - b.y) < a.height + b.height;
  for (const { x, y, label } of points) {
    const lines = wrapped(label, 170);
    const [width, height] = [widest(lines) + 4, LINE * lines.length];
    const places = [0, -1, 1, -2, 2, -3, 3].flatMap((step) =>
      [1, -1].map((side) => ({ x: x + side * (width / 2 + 6 + 3 * Math.abs(step)), y: y + step * 12, width, height, side, step })),
    );
    const isInside = (box) => box.x - width / 2 > left && box.x + width / 2 < right + 14 && box.y > height / 2 && box.y + height / 2 < bottom;
    const place = places.find((box) => isInside(box) && !taken.some((other) => meet(box, other)));
    if (!place) continue;
    taken.push(place);
    if (place.step) add(svg, "path", { d: `M${x} ${y}L${place.x - (place.side * width) / 2} ${place.y}`, stroke: "#777", "stroke-width": 0.7 });
    addLines(svg, lines, place.x, place.y, { class: "label", "text-anchor": "middle", stroke: "#fff", "stroke-width": 3, "paint-order": "stroke" });
  }
}

// Of a crowd, one point of a colour on each spot looks the same as all of them, and is drawn much sooner.
function distinguishable(points) {
  if (points.length < CROWD) return points;
  return new Map(points.map((point) => [`${Math.round(point.x / 2.5)} ${Math.round(point.y / 2.5)} ${point.colour}`, point])).values();
}

// A point is {colour, about}, and perhaps {hollow, large, crossed, label, span, radius, layer, open}. Its place is its entry in
// each axis' values. This returns a function that rings the point of an index.
function drawPlot(holder, { about, x, y, points, keys = [] }) {
  const { svg, width, finish } = newDrawing(holder, about);
  const reach = [...x.values, ...points.flatMap(({ span }) => span ?? []), x.including];
  const { across, up, frame, end } = addAxes(svg, { ...x, values: reach }, y, width);
  const radius = Math.min(Math.max(90 / Math.sqrt(points.length), 2), 4.5);
  const placed = points
    .map((point, index) => ({ ...point, index, x: across(x.values[index] ?? NaN), y: up(y.values[index] ?? NaN) }))
    .filter(({ x, y }) => Number.isFinite(x + y));
  for (const point of distinguishable(placed.toSorted((a, b) => (a.layer ?? 0) - (b.layer ?? 0)))) {
    if (point.span) add(svg, "path", { class: "span", d: `M${across(point.span[0])} ${point.y}H${across(point.span[1])}`, stroke: INK, "stroke-width": 1.6 });
    addPoint(svg, point.x, point.y, point, point.radius ?? radius, { class: "point" });
  }
  for (const point of placed) if (point.crossed) addCross(svg, point.x, point.y, radius + 1, { class: "cross" });
  addLabels(svg, placed.filter(({ label }) => label), frame);
  const more = keys.length > MOST_KEYS ? [{ name: `and ${keys.length - MOST_KEYS} more`, colour: "none" }] : [];
  finish(addLegend(svg, [...keys.slice(0, MOST_KEYS), ...more], end, width));

  followPointer(svg, (x, y) => {
    const gap = (point) => (point ? Math.hypot(point.x - x, point.y - y) : 14);
    return placed.reduce((nearest, point) => (gap(point) < gap(nearest) ? point : nearest), null);
  });
  const ring = add(svg, "circle", { class: "ring", r: 0, fill: "none", stroke: INK, "stroke-width": 2 });
  return (index) => {
    const point = placed.find((each) => each.index === index);
    for (const [name, value] of Object.entries({ cx: point?.x, cy: point?.y, r: point && 8 })) ring.setAttribute(name, value ?? 0);
  };
}
