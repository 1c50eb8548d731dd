// Search by section. Sphinx's own finds whole pages, and fetches each for an excerpt, which a page on disk may not do.

const query = new URLSearchParams(location.search).get("q") ?? "";
const stemmer = new Stemmer();
const knownStems = new Map();
const pieces = (text) => text.split(/([\p{L}\p{N}]+)/u); // Every second piece is a word.

function stem(word) {
  if (!knownStems.has(word)) knownStems.set(word, stemmer.stemWord(word.toLowerCase()));
  return knownStems.get(word);
}

const words = (text) => pieces(text).filter((_, i) => i % 2);
const telling = words(query).filter((word) => !stopwords.has(word.toLowerCase()));
const wanted = [...new Set((telling.length ? telling : words(query)).map(stem))];

/** How many of the wanted words a section has, and how much weight they carry there. */
function merit({ heading, text, code }) {
  const [inHeading, inText, inCode] = [heading, text, code].map((each) => words(each).map(stem));
  const weights = wanted.map((word) => 5 * inHeading.includes(word) + Math.log1p(inText.filter((each) => each === word).length) + 0.2 * inCode.includes(word));
  return { found: weights.filter(Boolean).length, weight: weights.reduce((a, b) => a + b, 0) };
}

function excerpt({ text, code }) {
  const isWanted = (piece, i) => i % 2 === 1 && wanted.includes(stem(piece));
  const all = [text, code].map(pieces).find((each) => each.some(isWanted)) ?? pieces(text);
  const start = Math.max(0, all.findIndex(isWanted) - 25);
  const paragraph = Object.assign(document.createElement("p"), { className: "context" });
  const marked = all.slice(start, start + 80).map((piece, i) =>
    isWanted(piece, i) ? Object.assign(document.createElement("mark"), { textContent: piece }) : piece);
  paragraph.append(start ? "…" : "", ...marked, all.length > start + 80 ? "…" : "");
  return paragraph;
}

const scored = SECTIONS.map((section) => ({ ...section, ...merit(section) }));
const most = Math.max(1, ...scored.map((section) => section.found));
const results = scored.filter((section) => section.found === most).sort((a, b) => b.weight - a.weight);
for (const section of results) {
  const item = document.getElementById("search-results").appendChild(document.createElement("li"));
  const title = section.heading === section.page ? section.page : `${section.page} › ${section.heading}`;
  item.append(Object.assign(document.createElement("a"), { href: section.link, textContent: title }), excerpt(section));
}
document.querySelector(".bd-search-container input").value = query;
document.getElementById("search-summary").textContent = !query ? "" : !results.length ? "No section has these words."
  : `${results.length} section${results.length > 1 ? "s have" : " has"} ${most < wanted.length ? "some of " : ""}these words.`;
