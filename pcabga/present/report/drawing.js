// What the page's own figures share. They are drawn at the size at which they are shown, and no name is cut short.
const [INK, NEUTRAL, PALE, HIGH, LOW] = ["#222222", "#9a9a9a", "#dddddd", "#b2182b", "#2166ac"];
const LINE = 14;
const colourOf = (code) => (code < 0 ? NEUTRAL : COLOURS[code % COLOURS.length]);
const jitter = (index) => ((index * 0.618034) % 1) * 0.6 - 0.3;
const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "12px sans-serif" });
const widthOf = (text) => ruler.measureText(text).width;
const widest = (texts) => texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);

// Break between words if that is enough, and otherwise anywhere. XML has no place for control characters.
function wrapped(text, width) {
  const words = text.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, " ").split(/(?<=[ _])/);
  const lines = [""];
  for (const piece of words.flatMap((word) => (widthOf(word) > width ? [...word] : [word]))) {
    if (lines.at(-1) && widthOf(lines.at(-1) + piece) > width + 1) lines.push(piece);
    else lines[lines.length - 1] += piece;
  }
  return lines;
}

function add(parent, tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return parent.appendChild(made);
}

// The lines are centred on y.
function addLines(svg, lines, x, y, attributes = {}) {
  const text = add(svg, "text", attributes);
  lines.forEach((line, index) => add(text, "tspan", { x, y: y + 4 + LINE * (index - (lines.length - 1) / 2) }, line));
}

function newDrawing(holder, about) {
  holder.replaceChildren();
  const svg = add(holder, "svg", { role: "img", "aria-label": wrapped(about, Infinity)[0], "font-family": "sans-serif", "font-size": 12, fill: INK });
  const width = Math.max(holder.clientWidth, 280);
  return { svg, width, finish: (height) => svg.setAttribute("viewBox", `0 0 ${width} ${Math.ceil(height)}`) };
}

function addPoint(svg, x, y, { colour, hollow, large }, radius, attributes = {}) {
  const paint = hollow ? { fill: "none", stroke: colour, "stroke-width": 1.4 } : { fill: colour, "fill-opacity": 0.8 };
  const size = large ? { r: 6, stroke: INK, "stroke-width": 1.6 } : { r: radius };
  add(svg, "circle", { cx: x.toFixed(1), cy: y.toFixed(1), ...paint, ...size, ...attributes });
}

function addCross(svg, x, y, reach, attributes = {}) {
  const d = `M${x - reach} ${y - reach}l${2 * reach} ${2 * reach}m0 ${-2 * reach}l${-2 * reach} ${2 * reach}`;
  add(svg, "path", { d, stroke: INK, "stroke-width": reach / 4, ...attributes });
}

// Keys flow in rows from `top`, and their bottom is returned.
function addLegend(svg, keys, top, width) {
  let [x, y, rowHeight] = [8, top, 0];
  for (const key of keys) {
    const lines = wrapped(key.name, width - 30);
    if (x + 16 + widest(lines) > width) [x, y, rowHeight] = [8, y + rowHeight, 0];
    const height = LINE * lines.length + 4;
    const entry = add(svg, "g", { class: "key" });
    if (key.crossed) addCross(entry, x, y + height / 2, 5);
    else addPoint(entry, x, y + height / 2, key, 4.5);
    addLines(entry, lines, x + 9, y + height / 2);
    [x, rowHeight] = [x + 32 + widest(lines), Math.max(rowHeight, height)];
  }
  return y + rowHeight;
}

// `pointAt(x, y)` gives what lies there, if anything: a function `about`, and perhaps `open` for a click.
function followPointer(svg, pointAt) {
  const tooltip = svg.parentElement.appendChild(element("div", { className: "tooltip", hidden: true }));
  const under = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    return pointAt(x, y);
  };
  svg.onpointermove = svg.onpointerdown = (event) => {
    const [point, box] = [under(event), svg.getBoundingClientRect()];
    tooltip.hidden = !point;
    tooltip.textContent = point?.about();
    svg.style.cursor = point?.open ? "pointer" : "";
    tooltip.style.left = `${Math.max(Math.min(event.clientX - box.left + 14, box.width - tooltip.offsetWidth), 0)}px`;
    tooltip.style.top = `${event.clientY - box.top + 14}px`;
  };
  svg.onmouseleave = () => (tooltip.hidden = true);
  svg.onclick = (event) => under(event)?.open?.();
}
