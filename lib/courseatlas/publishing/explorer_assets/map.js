// The canvas: where courses lie, which part is in view, and painting.

const canvas = document.getElementById("map");
const pen = canvas.getContext("2d");
const PAPER = "#fbfbf9";
const MAX_ZOOM = 200;
const SMALL_MAP = 1500; // A small map gets a pale ground under its marks; a large one is dense enough.

/** What to paint; app.js fills it in. `lit` courses keep their color, `weak` ones among them are small and pale, and `named` ones get a title. */
const scene = { layout: null, coloring: null, lit: null, weak: null, named: [], selected: undefined, lines: [], outline: [] };
/** The layout's point at the middle of the canvas, and the zoom; 1 shows everything. */
const view = { x: 0, y: 0, zoom: 1 };
const stage = { width: 0, height: 0, labels: [], labelled: null, waiting: false };

/** Positions centered on 0 and scaled to a span of 1, with y growing downward as on the canvas. */
function makeLayout(xs, ys) {
  const [across, up] = [xs, ys].map((values) => {
    const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
    return { middle: (low + high) / 2, span: high - low || 1e-6 };
  });
  const span = Math.max(across.span, up.span);
  const toX = (value) => (value - across.middle) / span;
  const toY = (value) => (up.middle - value) / span;
  return { width: across.span / span, height: up.span / span, toX, toY, x: xs.map(toX), y: ys.map(toY) };
}

/** Every course by its cosines to two subjects. Each subject is named at its most typical course. */
function axesLayout(axes) {
  const cosines = axes.map(cosinesToSubject);
  const subjects = axes.map((name, i) => [name, atlas.subjects.get(name).reduce((a, b) => (cosines[i][b] > cosines[i][a] ? b : a))]);
  return { ...makeLayout(...cosines), axes, cosines, islands: { subject: subjects } };
}

function scale(zoom = view.zoom) {
  const margin = scene.layout.axes ? 110 : Math.min(80, stage.width / 10);
  return zoom * Math.max(40, Math.min((stage.width - margin) / scene.layout.width, (stage.height - margin) / scene.layout.height));
}

const toScreen = (x, y) => [stage.width / 2 + (x - view.x) * scale(), stage.height / 2 + (y - view.y) * scale()];
const toLayout = (x, y) => [view.x + (x - stage.width / 2) / scale(), view.y + (y - stage.height / 2) / scale()];
const screenPoint = (course) => toScreen(scene.layout.x[course], scene.layout.y[course]);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const usualRadius = () => Math.min(5.5, Math.max(1.8, scale(1) / Math.sqrt(atlas.all.length) / 11) * view.zoom ** 0.35);
const markRadius = () => Math.max(usualRadius(), scene.lit?.size <= FEW ? 4 : 0);

function courseNear(x, y, reach) {
  const [atX, atY] = toLayout(x, y);
  let best, least = (reach / scale()) ** 2;
  for (const course of atlas.all) {
    const distance = (scene.layout.x[course] - atX) ** 2 + (scene.layout.y[course] - atY) ** 2;
    if (distance < least) [best, least] = [course, distance];
  }
  return best;
}

/** What a click there means: a mark right under it, or else a label, or else a mark within reach. */
function targetAt(x, y, reach) {
  const [left, top] = toScreen(0, 0);
  const label = stage.labels.find((box) => x - left >= box.left && x - left <= box.right && y - top >= box.top && y - top <= box.bottom);
  if (label && !label.group) return { course: label.course };
  const course = courseNear(x, y, label ? markRadius() + 1 : reach);
  return course === undefined ? { group: label?.group } : { course };
}

function coursesInside(outline) {
  return atlas.all.filter((course) => {
    const [x, y] = [scene.layout.x[course], scene.layout.y[course]];
    const crossed = outline.filter(([x1, y1], i) => {
      const [x2, y2] = outline.at(i - 1);
      return y1 > y !== y2 > y && x < x1 + ((y - y1) / (y2 - y1)) * (x2 - x1);
    });
    return crossed.length % 2;
  });
}

function moveView(x, y, zoom = view.zoom) {
  Object.assign(view, { x: clamp(x, -0.6, 0.6), y: clamp(y, -0.6, 0.6), zoom: clamp(zoom, 0.7, MAX_ZOOM) });
  repaint();
  canvas.dispatchEvent(new Event("viewchange"));
}

const pan = (across, down) => moveView(view.x + across / scale(), view.y + down / scale());

function zoomBy(factor, x = stage.width / 2, y = stage.height / 2) {
  const [fixedX, fixedY] = toLayout(x, y);
  const zoom = clamp(view.zoom * factor, 0.7, MAX_ZOOM);
  moveView(fixedX + ((view.x - fixedX) * view.zoom) / zoom, fixedY + ((view.y - fixedY) * view.zoom) / zoom, zoom);
}

/** Zoom to show these courses with room for their titles. */
function frame(courses) {
  const [xs, ys] = [scene.layout.x, scene.layout.y].map((axis) => courses.map((course) => axis[course]).sort((a, b) => a - b));
  const fits = Math.min(stage.width / (xs.at(-1) - xs[0]), stage.height / (ys.at(-1) - ys[0])) / scale(1);
  moveView((xs[0] + xs.at(-1)) / 2, (ys[0] + ys.at(-1)) / 2, clamp(0.6 * fits, 0.9, 12));
}

function repaint() {
  if (!stage.waiting && scene.layout) requestAnimationFrame(paint);
  stage.waiting = Boolean(scene.layout);
}

function paint() {
  stage.waiting = false;
  const [width, height] = [Math.round(stage.width * devicePixelRatio), Math.round(stage.height * devicePixelRatio)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  Object.assign(pen, { fillStyle: PAPER, lineJoin: "round", textAlign: "center", textBaseline: "middle" });
  pen.fillRect(0, 0, stage.width, stage.height);
  if (scene.layout.axes) paintGrid();
  else if (!scene.lit && atlas.all.length <= SMALL_MAP) paintMarks(atlas.measured, (course) => tint(scene.coloring.marks[course]), 4 * usualRadius());
  for (const ends of scene.lines) stroke(ends.map(screenPoint), "#0b5c9466");
  if (scene.lit) paintMarks(atlas.all.filter((course) => !scene.lit.has(course)), () => FADED, usualRadius());
  const markOf = (course) => scene.coloring.marks[course];
  const shown = [...(scene.lit ?? atlas.all)].filter((course) => !scene.weak?.has(course));
  pen.globalAlpha = 0.4;
  paintMarks(scene.weak ?? [], markOf, usualRadius());
  pen.globalAlpha = 1;
  paintMarks(shown.filter((course) => markOf(course) === FADED), markOf, markRadius());
  paintMarks(shown.filter((course) => markOf(course) !== FADED), markOf, scene.weak?.size ? Math.max(4, 1.2 * markRadius()) : markRadius());
  if (scene.selected !== undefined) {
    pen.beginPath();
    trace(pen, null, ...screenPoint(scene.selected), markRadius() + 3);
    Object.assign(pen, { strokeStyle: "#1c2733", lineWidth: 2 }).stroke();
  }
  if (scene.outline.length) stroke([...scene.outline, scene.outline[0]].map(([x, y]) => toScreen(x, y)), "#0b5c94");
  paintLabels();
  if (scene.layout.axes) paintAxes();
  if (canvas.matches(":focus-visible")) {
    const [x, y] = [stage.width / 2, stage.height / 2];
    stroke([[x - 9, y], [x + 9, y], [x, y], [x, y - 9], [x, y + 9]], "#1c2733");
  }
  document.body.dataset.shown ??= Math.round(performance.now());
}

function stroke(points, color) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  Object.assign(pen, { strokeStyle: color, lineWidth: 1.25 }).stroke();
}

function paintMarks(courses, markOf, radius) {
  const [[left, top], size] = [toScreen(0, 0), scale()];
  let color;
  pen.lineWidth = 1;
  for (const course of courses) {
    const x = left + scene.layout.x[course] * size, y = top + scene.layout.y[course] * size;
    if (x < -radius || y < -radius || x > stage.width + radius || y > stage.height + radius) continue;
    const mark = markOf(course);
    if (mark.color !== color) pen.strokeStyle = pen.fillStyle = color = mark.color;
    // Too small to show a shape, and there are thousands: squares are much quicker to fill.
    const hollow = isGuess(course);
    if (radius < 2.3 && atlas.all.length > SMALL_MAP && !hollow) pen.fillRect(x - 0.85 * radius, y - 0.85 * radius, 1.7 * radius, 1.7 * radius);
    else {
      pen.beginPath();
      trace(pen, mark.shape, x, y, hollow ? 0.85 * radius : radius);
      if (hollow) pen.stroke();
      else pen.fill();
    }
  }
}

function paintLabels() {
  const [left, top] = toScreen(0, 0);
  const around = (spare) => ({ left: -left - spare, top: -top - spare, right: stage.width - left + spare, bottom: stage.height - top + spare });
  const last = stage.labelled;
  // Labels are placed well beyond the canvas, and again only after a zoom or a long pan.
  const spare = view.zoom <= 1 ? 0 : 600;
  if (last?.scale !== scale() || Math.hypot(last.left - left, last.top - top) > spare / 2) {
    stage.labels = placeLabels(scene, view.zoom, scale(), markRadius(), around(spare), around(0));
    stage.labelled = { scale: scale(), left, top };
  }
  const shown = around(0);
  pen.strokeStyle = `${PAPER}e6`;
  let kind;
  for (const label of stage.labels) {
    if (label.right < shown.left || label.left > shown.right || label.bottom < shown.top || label.top > shown.bottom) continue;
    if (label.kind !== kind) Object.assign(pen, { font: LABEL_STYLES[label.kind].font, fillStyle: LABEL_STYLES[label.kind].color, lineWidth: LABEL_STYLES[label.kind].height / 4 });
    kind = label.kind;
    const [x, y] = [left + (label.left + label.right) / 2, top + (label.top + label.bottom) / 2];
    pen.strokeText(label.text, x, y);
    pen.fillText(label.text, x, y);
  }
}

/** Round cosines, each with its column and row on the canvas. */
function ticks() {
  const step = view.zoom < 2 ? 0.2 : 0.05;
  return Array.from({ length: 2 / step + 1 }, (_, i) => {
    const value = Math.round((i * step - 1) * 100) / 100;
    return [value, ...toScreen(scene.layout.toX(value), scene.layout.toY(value))];
  });
}

function paintGrid() {
  for (const [value, x, y] of ticks()) {
    stroke([[x, 0], [x, stage.height]], value ? "#ecefef" : "#c5ccd3");
    stroke([[0, y], [stage.width, y]], value ? "#ecefef" : "#c5ccd3");
  }
}

function paintAxes() {
  const [across, up] = scene.layout.axes.map((subject) => `Similarity to ${subject} (cosine)`);
  pen.fillStyle = PAPER;
  pen.fillRect(0, 0, 52, stage.height);
  pen.fillRect(0, stage.height - 40, stage.width, 40);
  Object.assign(pen, { font: LABEL_STYLES.title.font, fillStyle: LABEL_STYLES.title.color });
  for (const [value, x, y] of ticks()) {
    if (x > 60) pen.fillText(value, x, stage.height - 30);
    if (y < stage.height - 46) pen.fillText(value, 37, y);
  }
  pen.font = LABEL_STYLES.subject.font;
  pen.fillText(across, stage.width / 2, stage.height - 12);
  pen.save();
  pen.rotate(-Math.PI / 2);
  pen.fillText(up, -stage.height / 2, 12);
  pen.restore();
}

function measureStage() {
  Object.assign(stage, { width: canvas.clientWidth, height: canvas.clientHeight, labelled: null });
  repaint();
}
