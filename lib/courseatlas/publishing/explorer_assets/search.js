// Words: finding courses by them, and finding them for a group of courses.

const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const squeeze = (text) => fold(text).replace(/[\s_-]/g, "");

let searchIndex;

function indexCourses() {
  return atlas.all.map((course) => ({
    code: squeeze(atlas.code[course]),
    name: fold(fullName(course)),
    home: fold(`${atlas.subject[course]} ${atlas.department[course]}`),
    description: fold(atlas.description[course]),
    topics: fold(atlas.topics[course].join("\n")),
  }));
}

/** "art" finds "artists" but not "department", and "robots" finds "robot". Text without spaces matches anywhere. */
function wordPattern(word) {
  const literal = word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/([a-z]{3})s$/, "$1(?:s|\\b)");
  return new RegExp((/^[a-z]/.test(word) ? "(?<![a-z])" : "") + literal);
}

/** The courses that match every word, best first. `topic` is set where only an inferred topic matched a word. */
function search(query) {
  searchIndex ??= indexCourses();
  const [phrase, code] = [fold(query).trim(), squeeze(query)];
  const patterns = phrase.split(/\s+/).map(wordPattern);
  const found = [];
  for (const course of atlas.largestFirst) {
    const text = searchIndex[course];
    let score = 0, topic = "";
    for (const pattern of patterns) {
      if (pattern.test(text.name)) score += 8;
      else if (pattern.test(text.home)) score += 4;
      else if (pattern.test(text.description)) score += 2;
      else if (pattern.test(text.topics)) {
        const rank = atlas.topics[course].findIndex((word) => pattern.test(fold(word)));
        topic = atlas.topics[course][rank];
        score += 1 / (1 + rank);
      } else score = -Infinity;
    }
    if (text.code === code || text.name === phrase) score = 1000;
    else if (fold(atlas.title[course]) === phrase) score = 500;
    else if (/\d/.test(code) && text.code.startsWith(code)) score = 100;
    if (score > 0) found.push({ course, score, topic: score < 100 ? topic : "" });
  }
  return found.sort((a, b) => b.score - a.score);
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
