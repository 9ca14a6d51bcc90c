// Tables as CSV, and figures as SVG.
function download(title, suffix, address) {
  const name = title.replace(/[^\p{L}\p{N}]+/gu, " ").trim().slice(0, 60).replaceAll(" ", "_") || "pcabga";
  element("a", { href: address, download: `${name}.${suffix}` }).click();
}

// A spreadsheet would run text that starts like a formula; after an apostrophe, it does not. Numbers stay numbers.
function csvCell(cell) {
  if (typeof cell !== "string") return cell ?? "";
  const isFormula = /^'*[=+\-@\t\r]/.test(cell) && !/^[+-]?[\d.]+(e[+-]?\d+)?%?$/.test(cell);
  return `"${isFormula ? "'" : ""}${cell.replaceAll('"', '""')}"`;
}

// The byte-order mark tells Excel that this is UTF-8.
function downloadCsv(title, rows) {
  const lines = rows.map((row) => `${row.map(csvCell).join(",")}\r\n`);
  download(title, "csv", URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "application/octet-stream" })));
}

const svgAddress = (svg) => URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }));
const cellsOf = (table) => [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent));
