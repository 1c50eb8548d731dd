// What the side panel and the legend say. Text enters the page only as text nodes, so markup stays text.
// A button carries its meaning in a data attribute, which app.js acts on.

const LISTED = 100;

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const heading = (text) => element("h3", {}, text);
const hint = (text) => element("p", { class: "hint" }, text);
const counted = (courses) => `${courses.length.toLocaleString("en")} course${courses.length === 1 ? "" : "s"}`;

function swatch(mark) {
  const icon = element("canvas", { class: "mark", width: 24, height: 24, "aria-hidden": true });
  const brush = icon.getContext("2d");
  trace(brush, mark.shape, 12, 12, 9);
  Object.assign(brush, { fillStyle: mark.color }).fill();
  return icon;
}

/** Each entry is [course, cosine, note], the last two optional. */
function courseList(entries, id) {
  const items = entries.slice(0, LISTED).map(([course, cosine, note]) => {
    const [code, title] = [atlas.code[course], atlas.title[course] || atlas.code[course]];
    const below = [title !== code && code, atlas.placedBy[course] === "text" && !atlas.fromText && "placed by text", note].filter(Boolean).join(" · ");
    const name = element("span", {}, title, element("small", {}, below));
    const score = cosine !== undefined && element("data", { value: cosine }, cosine.toFixed(2));
    return element("li", {}, element("button", { "data-course": code }, swatch(scene.coloring.marks[course]), name, score));
  });
  const more = entries.length > LISTED && hint(`The first ${LISTED} are listed; the map shows all.`);
  return element("div", {}, element("ol", { class: "courses", id }, ...items), more);
}

function wordList(title, words) {
  const buttons = words.map((word) => element("button", { "data-word": word }, word));
  return words.length ? [heading(title), element("div", { class: "words" }, ...buttons)] : [];
}

const PLACED = {
  text: "Placed by its text and its department. It has no vector from enrollments.",
  nothing: "Not placed: it has no vector, and shares no word or department with a course on the map. It lies on the shelf below.",
};

function describeCourse(course) {
  const facts = Object.entries(ATTRIBUTES).flatMap(([attribute, name]) => {
    const value = valueOf(course, attribute);
    return value ? [element("dt", {}, name), element("dd", {}, value)] : [];
  });
  const nearest = atlas.nearest[course].map((other, i) => [other, atlas.cosines[course][i]]);
  const how = atlas.placedBy[course] === "enrollments"
    ? "By who takes them, from 0 to 1. The flat map can only approximate this."
    : "By the words of their titles and descriptions, from 0 to 1.";
  return [
    element("button", { class: "skip", "data-action": "nearest" }, "Go to the nearest courses"),
    element("button", { class: "back", "data-action": "back" }, "‹ Back"),
    element("h2", {}, atlas.title[course] || atlas.code[course]),
    ...(isGuess(course) ? [element("p", { class: "guess" }, PLACED[atlas.placedBy[course]])] : []),
    element("dl", {}, element("dt", {}, "Code"), element("dd", {}, atlas.code[course]), ...facts),
    element("p", {}, atlas.description[course]),
    ...wordList("Topics inferred from enrollments", atlas.topics[course].slice(0, 12)),
    ...(nearest.length ? [heading("Nearest courses"), hint(how), courseList(nearest, "nearest")] : []),
  ];
}

function describeMatches(matches) {
  if (!matches.length) return [element("h2", {}, "No course matches"), hint("Try another word, or part of a code.")];
  const strong = matches.filter((match) => match.strong);
  const weak = matches.length - strong.length;
  return [
    element("h2", {}, strong.length ? `${counted(strong)} found` : `${counted(matches)} found in part`),
    ...(weak ? [hint(`${strong.length ? `${weak.toLocaleString("en")} more match in part. ` : ""}Partial matches are pale on the map.`)] : []),
    courseList(matches.map(({ course, note }) => [course, undefined, note]), "matches"),
  ];
}

function describeGroup(name, members) {
  const courses = atlas.largestFirst.filter((course) => members.has(course));
  const title = element("h2", {}, `${name}: ${counted(courses)}`);
  if (!courses.length) return [title, hint("Draw a loop around some marks.")];
  const subjects = [...groupBy(courses, atlas.subject)];
  const bars = subjects.slice(0, 8).map(([subject, own]) =>
    element("div", { class: "bar", style: `--share: ${(100 * own.length) / courses.length}%` },
      element("span", {}, subject), element("small", {}, counted(own))));
  const [minor, blank] = [subjects.slice(8), courses.filter((course) => !atlas.subject[course])];
  const omitted = [
    minor.length && `${counted(minor.flatMap(([, own]) => own))} in ${minor.length} smaller subject${minor.length > 1 ? "s" : ""}`,
    blank.length && `${counted(blank)} with no subject`,
  ].filter(Boolean);
  return [
    title,
    ...(bars.length ? [heading("Main subjects"), ...bars] : []),
    ...(bars.length && omitted.length ? [hint(`Left out above: ${omitted.join(", and ")}.`)] : []),
    ...wordList("Typical words", typicalWords(courses)),
    heading(atlas.fromText ? "Courses" : "Courses, largest first"),
    courseList(courses.map((course) => [course]), "members"),
  ];
}

/** The courses of other subjects that are close to both axes. */
function describeAxes(subjects, across, up) {
  const others = atlas.measured.filter((course) => !subjects.includes(atlas.subject[course]));
  const entries = others.map((course) => [course, Math.min(across[course], up[course])]).sort((a, b) => b[1] - a[1]);
  return [
    element("h2", {}, `Between ${subjects[0]} and ${subjects[1]}`),
    hint("The courses of other subjects that are closest to both, by the lower of their two cosines."),
    courseList(entries.slice(0, 10), "between"),
  ];
}

function legendEntries({ groups }) {
  return groups.map(({ name, mark }) => element("button", { "data-group": name }, swatch(mark), name));
}
