// The analogy tool. It answers only for the very courses that were asked.

const TERMS = { a: "From", b: "to", c: "as from" };

/** The one course with this code, full name or title. */
function courseCalled(text) {
  if (atlas.row.has(text)) return atlas.row.get(text);
  const named = search(text).filter((match) => match.named >= 2);
  return named[0]?.named === 3 || named.length === 1 ? named[0].course : undefined;
}

/** A message about one field, with courses that could fill it. */
function objection(term, message, courses) {
  const offered = courses.filter((course) => !isGuess(course)).slice(0, 5);
  const buttons = offered.map((course) => element("button", { "data-term": term, "data-fill": atlas.code[course] }, fullName(course)));
  return { content: [element("p", { role: "alert" }, message), hint("Choose one of these, or type another."), element("div", { class: "words", id: "suggestions" }, ...buttons)] };
}

function answerAnalogy() {
  if (!state.asked && Object.keys(TERMS).some((term) => !state[term].trim())) return { content: [] };
  const given = [];
  for (const [term, label] of Object.entries(TERMS)) {
    const text = state[term].trim();
    const course = text ? courseCalled(text) : undefined;
    const others = (courses) => [...courses, ...(courses.length ? [] : atlas.largestFirst)].filter((each) => !given.includes(each));
    if (!text) return objection(term, `“${label}” is blank: an analogy needs three courses.`, others(atlas.nearest[given.at(-1)] ?? []));
    if (course === undefined) return objection(term, `No one course is called “${text}”.`, others(search(text).map((match) => match.course)));
    if (given.includes(course)) return objection(term, `${fullName(course)} is given twice: an analogy needs three different courses.`, others(atlas.nearest[course]));
    if (isGuess(course)) return objection(term, `${fullName(course)} has no vector of its own.`, others(atlas.nearest[course]));
    given.push(course);
  }
  const answers = solveAnalogy(...given);
  const [a, b, c] = given.map(fullName);
  const named = [...answers.slice(0, 1).map(([course]) => course), ...given];
  return {
    content: [
      element("h2", {}, atlas.title[answers[0]?.[0]] ?? "No other course"),
      hint(`${a} is to ${b} as ${c} is to one of these, best first.`),
      courseList(answers, "answers"),
    ],
    lit: new Set([...given, ...answers.map(([course]) => course)]),
    named,
    selected: named[0],
    lines: [given.slice(0, 2), [given[2], named[0]]],
  };
}

function analogyRecord() {
  if (!atlas.analogies) return "This edition has no stated analogies to test on, so nobody knows how often its answers are right.";
  const { right, nearest, earned } = atlas.analogies;
  const [ours, plain] = [right, nearest].map((share) => `${Math.round(100 * share)}%`);
  const verdict = earned ? "" : " That is no clear gain, so treat this as a toy.";
  return `On this edition's stated pairs, the first answer is right ${ours} of the time; simply naming the third course's nearest is right ${plain}.${verdict}`;
}

/** An equation that chapter 03 solved, or else three large courses that show how the tool works. */
function analogyExample() {
  const first = atlas.largestFirst.find((course) => !isGuess(course) && atlas.nearest[course].length);
  const second = atlas.nearest[first]?.[0];
  const third = atlas.largestFirst.find((course) => !isGuess(course) && course !== first && !atlas.nearest[first]?.includes(course));
  const [a, b, c] = atlas.analogies?.example.length ? atlas.analogies.example : [first, second, third].map((course) => atlas.code[course] ?? "");
  return { a, b, c };
}
