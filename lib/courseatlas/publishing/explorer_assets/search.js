// Words: finding courses by them, and finding them for a group of courses.

const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const squeeze = (text) => fold(text).replace(/[\s_-]/g, "");

const UNSPACED = /[\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff]/;
const FIELD_WEIGHTS = Object.entries({ name: 8, home: 4, description: 2 });

let searchIndex;

function indexCourses() {
  const texts = atlas.all.map((course) => ({
    code: squeeze(atlas.code[course]),
    title: fold(atlas.title[course]),
    name: fold(fullName(course)),
    home: fold(`${atlas.subject[course]} ${atlas.department[course]}`),
    description: fold(atlas.description[course]),
    topics: fold(atlas.topics[course].join("\n")),
  }));
  const families = new Map(atlas.families.map((family) => family.map(fold)).flatMap((family) => family.map((word) => [word, family])));
  return { texts, families, stops: new Set(atlas.stops.map(fold)) };
}

/** Without punctuation or, unless there are no others, stop words. Long text without spaces is cut into pairs. */
function queryWords(phrase) {
  const words = (phrase.match(/[\p{L}\p{N}\p{M}+#]+/gu) ?? []).flatMap((word) =>
    UNSPACED.test(word) && word.length > 3 ? [...word].slice(1).map((_, i) => word.slice(i, i + 2)) : [word]);
  const telling = words.filter((word) => !searchIndex.stops.has(word));
  return telling.length ? telling : words;
}

/** "art" finds "artists" but not "department", and "statistics" finds "statistical". Unspaced text matches anywhere. */
function wordPattern(word) {
  const relatives = (searchIndex.families.get(word) ?? []).map((other) => `|${other}(?!\\p{L})`).join("");
  const start = UNSPACED.test(word) ? "" : /^\d/.test(word) ? "(?<!\\d)" : "(?<![a-z\\u0370-\\u052f])";
  return new RegExp(`${start}(?:${word.replaceAll("+", "\\+")}${relatives})`, "u");
}

/** Each matching course's weight for one word. A form that the catalog never uses loses up to three letters. */
function matchWord(word, spare = 3) {
  const pattern = wordPattern(word);
  const found = new Map();
  searchIndex.texts.forEach((text, course) => {
    const field = FIELD_WEIGHTS.find(([name]) => pattern.test(text[name]));
    if (field) found.set(course, { weight: field[1] });
    else if (pattern.test(text.topics)) {
      const rank = atlas.topics[course].findIndex((topic) => pattern.test(fold(topic)));
      found.set(course, { weight: 1 / (1 + rank), topic: atlas.topics[course][rank] });
    }
  });
  return found.size || !spare || word.length <= 4 || /\d/.test(word) ? found : matchWord(word.slice(0, -1), spare - 1);
}

/** Courses, best first. A `strong` match has every word in its own text; a weak one has a `note` on what it lacks. */
function search(query) {
  searchIndex ??= indexCourses();
  const phrase = fold(query).replace(/^[\s"'“”‘’„«»]+|[\s"'“”‘’«»]+$/g, "");
  const [code, words] = [squeeze(phrase), queryWords(phrase)];
  const matches = words.map((word) => matchWord(word));
  const rarity = matches.map((each) => Math.log(1 + atlas.all.length / (each.size || 1)));
  const found = [];
  for (const course of phrase ? atlas.largestFirst : []) {
    const text = searchIndex.texts[course];
    const hits = matches.map((each) => each.get(course));
    const named = text.code === code || text.name === phrase ? 3 : text.title === phrase ? 2 : +(/\d/.test(code) && text.code.startsWith(code));
    if (!named && !hits.some(Boolean)) continue;
    const [lacks, topic] = [words.filter((_, i) => !hits[i]), hits.find((hit) => hit?.topic)?.topic];
    const note = named ? "" : [topic && `inferred topic: ${topic}`, lacks.length && `without ${lacks.join(", ")}`].filter(Boolean).join(" · ");
    const score = hits.reduce((sum, hit, i) => sum + (hit ? rarity[i] * Math.sqrt(hit.weight) : 0), 0);
    found.push({ course, named, score, note, strong: !note });
  }
  return found.sort((a, b) => b.named - a.named || b.strong - a.strong || b.score - a.score);
}

/** The words most typical of some courses: their inferred topics, or else the words of their titles. */
function typicalWords(courses) {
  const wordsOf = (course) =>
    atlas.topics[course].length ? atlas.topics[course] : atlas.title[course].toLowerCase().match(/\p{L}{4,}/gu);
  const shares = (group) => {
    const share = new Map();
    for (const course of group) for (const word of new Set(wordsOf(course))) share.set(word, (share.get(word) ?? 0) + 1 / group.length);
    return share;
  };
  const everywhere = shares(atlas.all);
  // The small constant ranks by frequency when the region is the whole map.
  const scored = [...shares(courses)].map(([word, share]) => [word, share * (Math.log(share / everywhere.get(word)) + 0.01)]);
  return scored.sort((a, b) => b[1] - a[1]).slice(0, 15).map(([word]) => word);
}
