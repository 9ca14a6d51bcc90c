const dataOf = (element) => JSON.parse(element.querySelector("script").textContent);
const onClick = (element, name, action) => element.querySelector(`button[name=${name}]`).addEventListener("click", action);
const titleOf = (element) => element.closest("section").querySelector("h2, h3").textContent;

function download(title, suffix, address) {
  const name = title.replace(/[^\p{L}\p{N}]+/gu, " ").trim().slice(0, 60).replaceAll(" ", "_") || "pcabga";
  Object.assign(document.createElement("a"), { href: address, download: `${name}.${suffix}` }).click();
}

function downloadText(title, suffix, text) {
  download(title, suffix, URL.createObjectURL(new Blob([text], { type: "application/octet-stream" })));
}

// A spreadsheet would run text that starts like a formula; after an apostrophe, it does not. Numbers stay numbers.
function csvCell(cell) {
  if (typeof cell !== "string") return cell ?? "";
  const isFormula = /^'*[=+\-@\t\r]/.test(cell) && !/^[+-]?[\d.]+(e[+-]?\d+)?%?$/.test(cell);
  return `"${isFormula ? "'" : ""}${cell.replaceAll('"', '""')}"`;
}

// The byte-order mark tells Excel that this is UTF-8.
const downloadCsv = (title, rows) => downloadText(title, "csv", `\ufeff${rows.map((row) => `${row.map(csvCell).join(",")}\r\n`).join("")}`);
const downloadSvg = (title, svg) => downloadText(title, "svg", new XMLSerializer().serializeToString(svg));
const cellsOf = (table) => [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent));

for (const listing of document.querySelectorAll(".listing")) {
  onClick(listing, "csv", () => downloadCsv(titleOf(listing), cellsOf(listing.querySelector("table"))));
}
document.querySelectorAll("figure").forEach((figure, index) => {
  figure.dataset.title = `figure ${index + 1}`;
  if (figure.matches(".drawn")) onClick(figure, "svg", () => download(figure.dataset.title, "svg", figure.querySelector("img").src));
});
