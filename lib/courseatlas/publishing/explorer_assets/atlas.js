// The data, and the questions we ask of the vectors. A course is its row number.

const atlas = {};

async function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

async function loadAtlas() {
  const [courses, vectors] = await Promise.all([unpack("course-data"), unpack("vector-data")]);
  Object.assign(atlas, await courses.json());
  const buffer = await vectors.arrayBuffer();
  const size = atlas.dimensions;
  const numbers = buffer.byteLength > atlas.code.length * size ? new Int16Array(buffer) : new Int8Array(buffer);
  atlas.all = atlas.code.map((_, course) => course);
  atlas.row = new Map(atlas.code.map((code, course) => [code, course]));
  atlas.unit = atlas.all.map((course) => unit(new Float32Array(numbers.subarray(course * size, (course + 1) * size))));
  atlas.fromText = !atlas.placedBy.includes("enrollments");
  atlas.measured = atlas.all.filter((course) => !isGuess(course));
  atlas.subjects = groupBy(atlas.measured, atlas.subject);
  atlas.largestFirst = [...atlas.all].sort((a, b) => atlas.students[b] - atlas.students[a]);
}

/** Whether a course has no vector of its own, and only borrows its place. */
const isGuess = (course) => atlas.placedBy[course] !== (atlas.fromText ? "text" : "enrollments");

/** The courses that have each value, the largest group first. Blank values are left out. */
function groupBy(courses, values) {
  const groups = new Map();
  for (const course of courses) {
    if (!groups.has(values[course])) groups.set(values[course], []);
    groups.get(values[course]).push(course);
  }
  groups.delete("");
  return new Map([...groups].sort((a, b) => b[1].length - a[1].length || (a[0] < b[0] ? -1 : 1)));
}

const inOrder = new Intl.Collator(undefined, { numeric: true }).compare;

function fullName(course) {
  const [code, title] = [atlas.code[course], atlas.title[course]];
  return title && title !== code ? `${code} · ${title}` : code;
}

function dot(a, b) {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

function unit(vector) {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  for (let i = 0; i < vector.length; i++) vector[i] /= length;
  return vector;
}

/** Every course's cosine to a weighted sum of unit vectors, given as [course, weight] pairs. */
function cosinesTo(terms) {
  const sum = new Float32Array(atlas.dimensions);
  for (const [course, weight] of terms) atlas.unit[course].forEach((value, i) => (sum[i] += weight * value));
  unit(sum);
  return atlas.unit.map((vector) => dot(vector, sum));
}

/** The ten courses nearest to b - a + c, those three left out, as [course, cosine] pairs. */
function solveAnalogy(a, b, c) {
  const cosines = cosinesTo([[a, -1], [b, 1], [c, 1]]);
  const others = atlas.measured.filter((course) => ![a, b, c].includes(course));
  return others.sort((p, q) => cosines[q] - cosines[p]).slice(0, 10).map((course) => [course, cosines[course]]);
}

function cosinesToSubject(subject) {
  return cosinesTo(atlas.subjects.get(subject).map((course) => [course, 1]));
}
