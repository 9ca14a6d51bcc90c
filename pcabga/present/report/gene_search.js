// The search at the top of the page.
const MOST_MATCHES = 10;

// Whole names come first, then their beginnings, then any part of them, and then descriptions.
function genesMatching(sources, query) {
  const tests = [(word) => word === query, (word) => word.startsWith(query), (word) => word.includes(query)];
  const matches = sources.flatMap((genes) => {
    const { levels, codes } = genes.descriptions;
    const isDescribed = levels.map((text) => text.toLowerCase().includes(query));
    const ranked = [...tests.map((test) => genes.where(test)), range(codes.length).filter((at) => isDescribed[codes[at]])];
    const best = new Map(ranked.flatMap((found, rank) => found.map((at) => [at, rank])).reverse());
    return [...best].map(([at, rank]) => ({ genes, at, rank }));
  });
  return matches.sort((a, b) => a.rank - b.rank || a.at - b.at);
}

function startSearch(form, sources) {
  const [input, found, list, status] = ["input", ".found", "ul", "[role=status]"].map((part) => form.querySelector(part));
  const entry = (gene) => {
    const about = [gene.reason && "not analysed", gene.description].filter(Boolean).join(" · ");
    return element("li", {}, link(gene.title, () => showGene(gene)), " ", element("span", { className: "quiet" }, about));
  };
  const nothingFor = (query) => {
    const [nGenes, { ids }] = [sources.reduce((total, genes) => total + genes.ids.length, 0), sources[0]];
    return `None of the input's ${counted(nGenes, "gene")} matches “${query}”. They have ids such as ${ids[0]}.`;
  };
  const render = () => {
    const query = input.value.trim();
    const matches = query ? genesMatching(sources, query.toLowerCase()) : [];
    list.replaceChildren(...matches.slice(0, MOST_MATCHES).map(({ genes, at }) => entry(genes.gene(at))));
    const some = matches.length > MOST_MATCHES ? `The first ${MOST_MATCHES} of ` : "";
    status.textContent = matches.length ? `${some}${counted(matches.length, "gene")}.` : nothingFor(query);
    found.hidden = !query;
  };
  render();
  input.addEventListener("input", render);
  form.addEventListener("keydown", (event) => {
    const [stops, step] = [[input, ...all("button", list)], { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (step) stops[stops.indexOf(event.target) + step]?.focus();
    else if (event.key === "Enter" && event.target === input) stops[1]?.click();
    else return;
    event.preventDefault();
  });
}
