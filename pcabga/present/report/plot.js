// The one kind of plot that the page draws for itself: points, with two axes, a legend and a tooltip.
const [WIDTH, HEIGHT, TOP, BOTTOM, NEUTRAL, MOST_KEYS] = [830, 460, 12, 412, "#9a9a9a", 22];
const LONGEST_NAME = 32;
const colourOf = (code) => (code < 0 ? NEUTRAL : COLOURS[code % COLOURS.length]);
const jitter = (index) => ((index * 0.618034) % 1) * 0.5 - 0.25;
const brief = (number) => String(Number(number.toPrecision(3)));

// XML has no place for control characters, or for half of a pair.
function shortened(text, longest) {
  const letters = [...text.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, " ")];
  return letters.length > longest ? `${letters.slice(0, longest - 1).join("")}…` : letters.join("");
}

function add(parent, tag, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

function extent(values) {
  const known = values.filter(Number.isFinite);
  return known.length ? [Math.min(...known), Math.max(...known)] : [0, 1];
}

// An axis is {title, values} with either `names`, for positions 0, 1, ..., or perhaps a `compression` of its ends.
function scaleOf({ values, names, compression }, from, to) {
  if (names) {
    const at = (value) => to + ((value + 0.5) / names.length) * (from - to);
    return { at, ticks: names.length > 30 ? [] : names.map((name, index) => [index, shortened(name, LONGEST_NAME)]) };
  }
  const bent = (value) => (compression ? Math.asinh((value - compression.centre) / compression.width) : value);
  const [least, most] = extent(values);
  const margin = (bent(most) - bent(least)) * 0.05 || 1;
  const [low, high] = [bent(least) - margin, bent(most) + margin];
  const at = (value) => from + ((bent(value) - low) / (high - low)) * (to - from);
  const rough = (high - low) / 8;
  const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const ticks = compression?.ticks ?? Array.from({ length: 10 }, (_, index) => (Math.ceil(low / step) + index) * step);
  const shown = ticks.filter((value) => bent(value) >= low && bent(value) <= high);
  return { at, ticks: shown.map((value) => [value, String(Number(value.toPrecision(10)))]) };
}

function drawAxes(svg, x, y, left, right) {
  const [across, up] = [scaleOf(x, left, right), scaleOf(y, BOTTOM, TOP)];
  const titled = (axis) => shortened(axis.title, 60) + (axis.compression ? ", ends compressed" : "");
  for (const [value, label] of across.ticks) {
    add(svg, "path", { d: `M${across.at(value)} ${TOP}V${BOTTOM}`, stroke: "#eee" });
    add(svg, "text", { x: across.at(value), y: BOTTOM + 17, "text-anchor": "middle" }, label);
  }
  for (const [value, label] of up.ticks) {
    add(svg, "path", { d: `M${left} ${up.at(value)}H${right}`, stroke: "#eee" });
    add(svg, "text", { x: left - 7, y: up.at(value) + 4, "text-anchor": "end" }, label);
  }
  add(svg, "path", { d: `M${left} ${TOP}V${BOTTOM}H${right}`, stroke: "#222", fill: "none" });
  add(svg, "text", { x: (left + right) / 2, y: HEIGHT - 8, "text-anchor": "middle", "font-size": 14 }, titled(x));
  add(svg, "text", { transform: `translate(15 ${(TOP + BOTTOM) / 2}) rotate(-90)`, "text-anchor": "middle", "font-size": 14 }, titled(y));
  return [across.at, up.at];
}

function drawLegend(svg, keys, left) {
  keys.slice(0, MOST_KEYS).forEach(({ name, colour, hollow }, index) => {
    add(svg, "circle", { cx: left, cy: TOP + 8 + 18 * index, r: 4.5, fill: hollow ? "none" : colour, stroke: colour });
    add(svg, "text", { x: left + 10, y: TOP + 12 + 18 * index }, shortened(name, 24));
  });
  if (keys.length > MOST_KEYS) add(svg, "text", { x: left + 10, y: TOP + 12 + 18 * MOST_KEYS }, `and ${keys.length - MOST_KEYS} more`);
}

function followPointer(holder, svg, placed) {
  const tooltip = Object.assign(holder.appendChild(document.createElement("div")), { className: "tooltip", hidden: true });
  const show = (event) => {
    const box = svg.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    const gap = (point) => Math.hypot((point.x * box.width) / WIDTH - x, (point.y * box.height) / HEIGHT - y);
    const nearest = placed.reduce((best, point) => (best && gap(best) <= gap(point) ? best : point), null);
    tooltip.hidden = !nearest || gap(nearest) > 14;
    tooltip.textContent = nearest?.about;
    Object.assign(tooltip.style, { left: `${x + 14}px`, top: `${y + 14}px` });
  };
  for (const type of ["pointermove", "pointerdown"]) svg.addEventListener(type, show);
  svg.addEventListener("mouseleave", () => (tooltip.hidden = true));
}

// Each point is {colour, about} and perhaps {hollow, large, label}. Its place is its entry in each axis' values.
function drawPlot(holder, { x, y, points, keys = [] }) {
  holder.replaceChildren();
  const svg = add(holder, "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "font-family": "sans-serif", "font-size": 12, fill: "#222" });
  const right = WIDTH - (keys.length ? 200 : 20);
  const left = Math.max(72, 16 + 7.5 * Math.min(Math.max(0, ...(y.names ?? []).map((name) => name.length)), LONGEST_NAME));
  const [across, up] = drawAxes(svg, x, y, left, right);
  const radius = Math.min(Math.max(90 / Math.sqrt(points.length), 1.8), 4.5);
  const placed = points.flatMap((point, index) => {
    const [first, second] = [x.values[index], y.values[index]];
    return Number.isFinite(first) && Number.isFinite(second) ? [{ ...point, x: across(first), y: up(second) }] : [];
  });
  for (const { x: cx, y: cy, colour, hollow, large, label } of placed.sort((a, b) => !!a.large - !!b.large)) {
    const paint = hollow ? { fill: "none", stroke: colour, "stroke-width": 1.4 } : { fill: colour, "fill-opacity": 0.8 };
    const size = large ? { r: 7, stroke: "#222", "stroke-width": 1.6 } : { r: radius };
    add(svg, "circle", { class: "point", cx: cx.toFixed(1), cy: cy.toFixed(1), ...paint, ...size });
    if (label) add(svg, "text", { x: cx + 10, y: cy - 7, stroke: "#fff", "stroke-width": 3, "paint-order": "stroke" }, shortened(label, 30));
  }
  drawLegend(svg, keys, right + 22);
  followPointer(holder, svg, placed);
}
