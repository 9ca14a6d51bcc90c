// What all parts of the page share. Users' text reaches it only as text nodes and attributes, so it stays text.
const SIGNIFICANCE = 0.05;
const collator = new Intl.Collator("en", { numeric: true });
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const range = (length) => [...Array(length).keys()];
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const textAt = ({ levels, codes }, index) => levels[codes[index]] ?? null;

function formatted(value, digits = 3) {
  if (typeof value !== "number") return value ?? "";
  if (value && Math.abs(value) < 1e-3) return value.toExponential(1);
  return String(Math.abs(value) >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const link = (text, onclick) => element("button", { type: "button", className: "link", onclick }, text);
const onClick = (holder, name, action) => holder.querySelector(`button[name=${name}]`).addEventListener("click", action);

// A menu of [text, value] pairs, which is hidden if it offers no choice. Its `chosen` is the value, of any type.
function addMenu(controls, title, name, options, onchange) {
  const select = element("select", { name, autocomplete: "off", onchange }, ...options.map(([text]) => new Option(text)));
  controls.append(element("label", { hidden: options.length < 2 }, `${title} `, select));
  return {
    get chosen() {
      return options[select.selectedIndex][1];
    },
    set chosen(wanted) {
      select.selectedIndex = Math.max(options.findIndex(([, value]) => value === wanted), 0);
    },
    get text() {
      return options[select.selectedIndex][0];
    },
  };
}

function unpacked(holder) {
  const bytes = Uint8Array.fromBase64(holder.querySelector(":scope > script").textContent);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Draw now, and whenever the holder's width changes.
function keepFitted(holder, draw) {
  let width = holder.clientWidth;
  new ResizeObserver(() => {
    if (holder.clientWidth === width) return;
    width = holder.clientWidth;
    requestAnimationFrame(draw);
  }).observe(holder);
  draw();
}
