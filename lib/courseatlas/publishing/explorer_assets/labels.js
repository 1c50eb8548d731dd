// Which labels to show, and where, so that none overlaps another.
// Positions are pixels on the whole zoomed sheet, so panning moves no label relative to its course.

const SUBJECT_ZOOM = 1.4;
const FEW = 100; // When no more courses than this are picked out, they get titles at any zoom.
const titleZoom = () => Math.max(3, Math.sqrt(atlas.all.length / 150)); // About 150 courses are then in view.
// Spots to try, as steps across and down from the course.
const OVER = [[0, 0], [0, -1], [0, 1]];
const BESIDE = [[1, 0], [-1, 0], [0, -1], [0, 1], [0.9, -1], [-0.9, 1]];
const LABEL_STYLES = {
  division: { font: `600 ${innerWidth < 500 ? 14 : 17}px Georgia, serif`, height: 22, color: "#1c2733", letters: 34 },
  subject: { font: "700 13px system-ui, sans-serif", height: 17, color: "#1c2733", letters: 30 },
  title: { font: "12px system-ui, sans-serif", height: 15, color: "#3f4b58", letters: 38 },
  chosen: { font: "600 13px system-ui, sans-serif", height: 17, color: "#0b5c94", letters: 44 },
};

/** Boxes kept in a grid, so that a test for overlap looks only at those nearby. */
class Boxes {
  cells = new Map();

  someCell(box, test) {
    for (let column = box.left >> 6; column <= box.right >> 6; column++)
      for (let row = box.top >> 5; row <= box.bottom >> 5; row++) if (test(column * 16384 + row)) return true;
    return false;
  }

  add(box) {
    this.someCell(box, (key) => void (this.cells.get(key)?.push(box) ?? this.cells.set(key, [box])));
  }

  overlaps(box) {
    const hit = (other) => box.left < other.right && other.left < box.right && box.top < other.bottom && other.top < box.bottom;
    return this.someCell(box, (key) => this.cells.get(key)?.some(hit));
  }
}

const ruler = document.createElement("canvas").getContext("2d");

function measure(name, style) {
  style.measured ??= new Map();
  if (!style.measured.has(name)) {
    const letters = [...name];
    const text = letters.length > style.letters ? `${letters.slice(0, style.letters - 1).join("").trimEnd()}…` : name;
    if (ruler.font !== style.font) ruler.font = style.font;
    style.measured.set(name, { text, width: ruler.measureText(text).width + 6 });
  }
  return style.measured.get(name);
}

/** The groups in the legend are those named on the map. Broad ones give way to subjects as one zooms in. */
function labelledBy(islands, colored, zoom) {
  const broad = ["division", "college"].includes(colored) ? colored : "division";
  if (["department", "subject"].includes(colored) && islands[colored]?.length) return colored;
  return islands[broad]?.length && (zoom < SUBJECT_ZOOM || !islands.subject.length) ? broad : "subject";
}

/** Labels for the courses in `area`, most important first, each in the first of its spots that is free. */
function placeLabels({ layout, coloring, named, lit, weak, selected }, zoom, scale, radius, area, shown) {
  const [labels, taken, marks] = [[], new Boxes(), new Boxes()];
  const within = (course) => {
    const [x, y] = [layout.x[course] * scale, layout.y[course] * scale];
    return x > area.left && x < area.right && y > area.top && y < area.bottom;
  };
  const markBox = (course) => {
    const [x, y] = [layout.x[course] * scale, layout.y[course] * scale];
    return { left: x - radius, right: x + radius, top: y - radius, bottom: y + radius };
  };
  const place = (name, course, kind, spots, obstacles, group) => {
    if (!within(course)) return;
    const style = LABEL_STYLES[kind];
    const { text, width } = measure(name, style);
    for (const [across, down] of spots) {
      const wanted = layout.x[course] * scale + across * (width / 2 + radius + 2) - width / 2;
      // Where it matters most, a label moves inward and is not cut off at the edge.
      const inward = !across && (zoom <= 1 || (kind === "chosen" && wanted + width / 2 > shown.left && wanted + width / 2 < shown.right));
      const left = inward ? Math.max(shown.left, Math.min(wanted, shown.right - width)) : wanted;
      const top = layout.y[course] * scale + down * (style.height / 2 + radius + 2) - style.height / 2;
      const box = { left, top, right: left + width, bottom: top + style.height };
      if (across && zoom <= 1 && (box.left < shown.left || box.right > shown.right)) continue;
      if (taken.overlaps(box) || obstacles?.overlaps(box)) continue;
      taken.add(box);
      return labels.push({ ...box, text, kind, course, group });
    }
  };
  const title = (course) => atlas.title[course] || atlas.code[course];

  for (const course of named) taken.add(markBox(course));
  for (const course of named) place(title(course), course, ...(course === selected ? ["chosen", [...OVER, ...BESIDE]] : ["title", BESIDE]));
  if (layout.axes) for (const [, course] of layout.islands.subject) taken.add(markBox(course));
  const attribute = labelledBy(layout.islands, coloring.attribute, zoom);
  const kind = ["division", "college"].includes(attribute) ? "division" : "subject";
  const groups = layout.islands[attribute].filter(([, course]) => within(course));
  // A crowd of names would bury the map, so the smaller islands wait for a closer look.
  const room = Math.max(12, ((area.right - area.left) * (area.bottom - area.top)) / 14000);
  for (const [name, course] of groups.slice(0, room)) place(name, course, kind, OVER, undefined, { attribute, name });
  const close = zoom >= titleZoom() || lit?.size <= FEW;
  if (close || (!layout.axes && layout.islands.subject.length < 2)) {
    const courses = atlas.largestFirst.filter((course) => within(course) && (!lit || lit.has(course)) && !weak?.has(course));
    const crowded = !close && courses.length > 500; // Then a few large courses serve as landmarks.
    for (const course of crowded ? [] : courses) marks.add(markBox(course));
    for (const course of crowded ? courses.slice(0, 40) : courses) if (!named.includes(course)) place(title(course), course, "title", BESIDE, marks);
  }
  return labels;
}
