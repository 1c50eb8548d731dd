// A mark (color and shape) for each course, by one attribute.

const ATTRIBUTES = {
  division: "Division", college: "College", department: "Department", subject: "Subject",
  level: "Level", major: "Usual major", students: "Students", rate: "Not passed",
};
// Viridis. Like the book's palette, it stays distinct with the common kinds of color blindness.
const RAMP = ["#a0da39", "#35b779", "#26828e", "#3e4989", "#440154"];
// Corners, in radii. Shapes take over where colors run out; null is a circle.
const SHAPES = [
  null,
  [[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
  [[0, -1.3], [1.2, 0.9], [-1.2, 0.9]],
  [[0, -1.3], [1.1, 0], [0, 1.3], [-1.1, 0]],
  [[0, 1.3], [1.2, -0.9], [-1.2, -0.9]],
  [[-1.3, -0.55], [1.3, -0.55], [1.3, 0.55], [-1.3, 0.55]],
];
const OTHER = { color: "#98a2ac", shape: null };
const FADED = { color: "#dadee2", shape: null };

function tint(mark) {
  const pale = (start) => Math.round(220 + 0.12 * parseInt(mark.color.slice(start, start + 2), 16));
  return (mark.tint ??= { color: `rgb(${[1, 3, 5].map(pale)})`, shape: null });
}

/** Courses by the band that their value falls in. Those whose value is undefined are `unknown`. */
function bands(values, edges, write, unknown) {
  const names = [...edges.map((edge, i) => (i ? `${write(edges[i - 1])} to ${write(edge - 1)}` : `Under ${write(edge)}`)), `${write(edges.at(-1))} or more`];
  const groups = groupBy(atlas.all, values.map((value) => (value === undefined ? unknown : names[edges.filter((edge) => value >= edge).length])));
  return [...names, unknown]
    .map((name, i) => ({ name, courses: groups.get(name), mark: name === unknown ? FADED : { color: RAMP[i], shape: null } }))
    .filter((band) => band.courses);
}

function sizeBands() {
  const edges = [50, 100, 250, 1000].filter((edge) => edge > atlas.threshold);
  const sizes = atlas.students.map((count, course) => (isGuess(course) ? undefined : count));
  return bands(sizes, edges.length ? edges : [atlas.threshold], String, "Not counted");
}

function rateBands() {
  const percents = atlas.rate.map((rate) => (rate === null ? undefined : Math.round(100 * rate)));
  return bands(percents, [5, 10, 15, 25], (percent) => `${percent}%`, "Too few to show");
}

/** A course's attribute in words, or nothing. */
function valueOf(course, attribute) {
  const value = atlas[attribute][course];
  if (attribute === "rate") return value === null ? "" : `${Math.round(100 * value)}% of first attempts`;
  if (attribute !== "students") return value;
  return atlas.placedBy[course] === "enrollments" ? value?.toLocaleString("en") ?? `<${atlas.threshold}` : "";
}

function categories(attribute) {
  const groups = [...groupBy(atlas.all, atlas[attribute])].map(([name, courses], i) => {
    const shape = SHAPES[Math.floor(i / atlas.palette.length)];
    return { name, courses, mark: shape === undefined ? OTHER : { color: atlas.palette[i % atlas.palette.length], shape } };
  });
  const blank = atlas.all.filter((course) => !atlas[attribute][course]);
  groups.sort((a, b) => inOrder(a.name, b.name));
  return blank.length ? [...groups, { name: "Not given", courses: blank, mark: OTHER }] : groups;
}

/** The legend's groups, and each course's mark. */
function colorBy(attribute) {
  const groups = ({ students: sizeBands, rate: rateBands }[attribute] ?? categories)(attribute);
  const marks = [];
  for (const { courses, mark } of groups) for (const course of courses) marks[course] = mark;
  return { attribute, groups, marks };
}

/** Add one mark's outline to the current path. */
function trace(pen, shape, x, y, radius) {
  if (shape) {
    pen.moveTo(x + shape[0][0] * radius, y + shape[0][1] * radius);
    for (let i = 1; i < shape.length; i++) pen.lineTo(x + shape[i][0] * radius, y + shape[i][1] * radius);
  } else {
    pen.moveTo(x + radius, y);
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  }
}
