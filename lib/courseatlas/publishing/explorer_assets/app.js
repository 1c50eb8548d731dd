// The state of the page, kept in the link's fragment, and the controls that change it.

const byId = (id) => document.getElementById(id);
const BLANK = { tool: "", color: "", course: "", q: "", group: "", lasso: "", a: "", b: "", c: "", across: "", up: "" };
const NOTHING_PICKED = { course: "", q: "", group: "", lasso: "" };
const state = { ...BLANK };
let mapLayout, linkTimer;

function writeLink() {
  const fields = { ...state, view: [view.x, view.y, view.zoom].map((value) => +value.toFixed(5)).join("_") };
  history.replaceState(null, "", `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`);
}

// Browsers limit how often the address may change.
function writeLinkSoon() {
  clearTimeout(linkTimer);
  linkTimer = setTimeout(writeLink, 150);
}

const numbers = (text) => text.split("_").map(Number).filter(Number.isFinite);

function readLink() {
  const fields = new URLSearchParams(location.hash.slice(1));
  for (const name in BLANK) state[name] = fields.get(name) ?? "";
  if (!["analogy", "axes"].includes(state.tool) || (state.tool === "axes" && atlas.subjects.size < 2)) state.tool = "";
  render();
  const [x = 0, y = 0, zoom = 1] = numbers(fields.get("view") ?? "0_0_1");
  moveView(x, y, zoom);
}

function update(changes) {
  const before = scene.layout;
  Object.assign(state, changes);
  render();
  if (scene.layout !== before) moveView(0, 0, 1);
  byId("panel").scrollTop = 0;
  byId("details").querySelector("h2, p")?.scrollIntoView({ block: "nearest" }); // On a phone, a form fills the panel.
  writeLink();
}

function chooseLayout() {
  if (state.tool !== "axes") return mapLayout;
  const largest = [...atlas.subjects.keys()];
  if (!atlas.subjects.has(state.across)) state.across = largest[0];
  if (!atlas.subjects.has(state.up)) state.up = largest.find((subject) => subject !== state.across);
  const axes = [state.across, state.up];
  return axes.every((subject, i) => scene.layout?.axes?.[i] === subject) ? scene.layout : axesLayout(axes);
}

function chooseColoring() {
  const offered = [...byId("color").options].map((option) => option.value);
  const usual = state.tool === "axes" ? "subject" : offered[0];
  const attribute = offered.includes(state.color) ? state.color : usual;
  if (scene.coloring?.attribute === attribute) return;
  scene.coloring = colorBy(attribute);
  byId("color").value = attribute;
  byId("legend").replaceChildren(...legendEntries(scene.coloring));
}

/** What the state asks for: the panel's content, and the courses to pick out on the map. */
function answer() {
  const selected = atlas.row.get(state.course);
  if (selected !== undefined) {
    const named = [selected, ...atlas.nearest[selected]];
    return { content: describeCourse(selected), selected, named, lines: named.slice(1).map((other) => [selected, other]) };
  }
  if (state.q.trim()) {
    const matches = search(state.q);
    const courses = matches.map((match) => match.course);
    return { content: describeMatches(matches), lit: new Set(courses), named: courses.slice(0, 12) };
  }
  const group = scene.coloring.groups.find(({ name }) => name === state.group);
  if (group || scene.outline.length) {
    const lit = new Set(group?.courses ?? coursesInside(scene.outline));
    return { content: describeGroup(group?.name ?? "This region", lit), lit };
  }
  if (state.tool === "axes") {
    const { axes, cosines } = scene.layout;
    return { content: describeAxes(axes, ...cosines), lit: new Set(axes.flatMap((subject) => atlas.subjects.get(subject))) };
  }
  return state.tool === "analogy" ? answerAnalogy() : { content: [] };
}

function answerAnalogy() {
  const typed = [state.a, state.b, state.c];
  if (!typed.every((text) => text.trim())) return { content: [] };
  const given = typed.map((text) => atlas.row.get(text) ?? search(text)[0]?.course);
  if (given.includes(undefined)) return { content: [element("p", {}, `No course matches “${typed[given.indexOf(undefined)]}”.`)] };
  const answers = solveAnalogy(...given);
  const named = [...answers.slice(0, 1).map(([course]) => course), ...given];
  const lit = new Set([...given, ...answers.map(([course]) => course)]);
  return { content: describeAnalogy(given, answers), lit, named, selected: named[0], lines: [given.slice(0, 2), [given[2], named[0]]] };
}

function render() {
  scene.layout = chooseLayout();
  chooseColoring();
  const corners = numbers(state.lasso);
  scene.outline = corners.length < 6 ? [] : Array.from({ length: corners.length >> 1 }, (_, i) => corners.slice(2 * i, 2 * i + 2));
  const { content, selected, lit = null, named = [], lines = [] } = answer();
  Object.assign(scene, { selected, lit, named, lines });

  const hadFocus = byId("details").contains(document.activeElement);
  byId("details").replaceChildren(...content);
  if (hadFocus) byId("details").focus({ preventScroll: true });
  byId("status").textContent = byId("details").querySelector("h2, p")?.textContent ?? "";
  byId("welcome").hidden = Boolean(content.length || state.tool);
  byId("clear").disabled = !content.length;
  byId("search").value = state.q;
  for (const tool of ["analogy", "axes"]) {
    byId(tool).hidden = state.tool !== tool;
    for (const field of byId(tool).querySelectorAll("[name]")) field.value = state[field.name];
  }
  for (const name of ["tool", "group"])
    for (const button of document.querySelectorAll(`[data-${name}]`)) button.setAttribute("aria-pressed", button.dataset[name] === state[name]);
  if (state.tool === "analogy" && !byId("codes").options.length) for (const course of atlas.all) byId("codes").append(new Option(fullName(course)));
  measureStage();
}

function onButton({ target }) {
  const { course, word, group, tool } = target.closest("button")?.dataset ?? {};
  if (course !== undefined) update({ course });
  if (course) frame(scene.named);
  if (word !== undefined) find(word);
  if (group !== undefined) update({ ...NOTHING_PICKED, group: group === state.group ? "" : group });
  if (tool !== undefined) update({ ...NOTHING_PICKED, tool });
}

function find(q) {
  update({ ...NOTHING_PICKED, q });
  if (scene.lit?.size) moveView(0, 0, 1);
}

function clear() {
  setLasso(false);
  update({ ...BLANK, color: state.color });
}

async function copyLink() {
  writeLink();
  const button = byId("link");
  try {
    await navigator.clipboard.writeText(location.href);
    button.textContent = byId("status").textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy link"), 1500);
  } catch {
    prompt("Copy this link:", location.href);
  }
}

function setUpControls() {
  const varied = (attribute) => attribute === "students" || new Set(atlas[attribute]).size > 1;
  for (const [attribute, name] of Object.entries(ATTRIBUTES)) if (varied(attribute)) byId("color").append(new Option(name, attribute));
  const subjects = [...atlas.subjects.keys()].sort(inOrder);
  for (const select of byId("axes").elements) select.append(...subjects.map((subject) => new Option(subject, subject)));
  document.querySelector('[data-tool="axes"]').hidden = subjects.length < 2;
  byId("total").textContent = atlas.all.length.toLocaleString("en");

  const submit = (form) => update({ ...NOTHING_PICKED, ...Object.fromEntries(new FormData(form)) });
  byId("analogy").oninput = ({ target }) => (state[target.name] = target.value);
  byId("analogy").onsubmit = (event) => {
    event.preventDefault();
    submit(event.target);
    if (scene.named.length) frame(scene.named);
  };
  byId("axes").onchange = () => submit(byId("axes"));
  byId("color").onchange = ({ target }) => update({ color: target.value, group: "" });
  byId("search").oninput = ({ target }) => find(target.value);
  byId("search").onkeydown = (event) => {
    const first = byId("matches")?.querySelector("button");
    if (!first || event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    first.focus();
    if (event.key === "Enter") first.click();
  };
  byId("details").onkeydown = (event) => {
    const sibling = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
    const next = event.target.closest("li")?.[sibling]?.firstChild;
    if (!next) return;
    event.preventDefault();
    next.focus();
  };
  byId("clear").onclick = clear;
  byId("link").onclick = copyLink;
  document.addEventListener("click", onButton);
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") clear();
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    byId("search").select();
  });
  canvas.addEventListener("viewchange", writeLinkSoon);
  window.addEventListener("hashchange", readLink);
  listenToMap(
    (course) => update({ course: atlas.code[course] ?? "" }),
    (outline) => {
      setLasso(false);
      update({ ...NOTHING_PICKED, lasso: outline.flat().map((value) => +value.toFixed(5)).join("_") });
    },
  );
}

loadAtlas().then(() => {
  mapLayout = { ...makeLayout(atlas.x, atlas.y), ...atlas.islands };
  setUpControls();
  readLink();
});
