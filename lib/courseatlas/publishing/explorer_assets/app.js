// What the state shows, and the controls that change it.

const NOTHING_PICKED = { course: "", q: "", group: "", lasso: "" };
let mapLayout;

/** Each change is a step in the history, unless it only `amends` the last one, as typing does. */
function update(changes, amends = false) {
  const before = scene.layout;
  if (!amends && Object.entries(changes).some(([name, value]) => state[name] !== value)) takeStep();
  Object.assign(state, changes);
  render();
  if (scene.layout !== before) moveView(0, 0, 1);
  byId("panel").scrollTop = 0;
  byId("details").querySelector("h2, p")?.scrollIntoView({ block: "nearest" }); // On a phone, a form fills the panel.
  if (amends) writeLinkSoon();
  else writeLink();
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
    const weak = new Set(matches.filter((match) => !match.strong).map((match) => match.course));
    const named = courses.filter((course) => weak.size === courses.length || !weak.has(course)).slice(0, 12);
    return { content: describeMatches(matches), lit: new Set(courses), weak, named };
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

function render() {
  scene.layout = chooseLayout();
  chooseColoring();
  const corners = numbers(state.lasso);
  scene.outline = corners.length < 6 ? [] : Array.from({ length: corners.length >> 1 }, (_, i) => corners.slice(2 * i, 2 * i + 2));
  const { content, selected, lit = null, weak = null, named = [], lines = [] } = answer();
  Object.assign(scene, { selected, lit, weak, named, lines });

  const hadFocus = byId("details").contains(document.activeElement);
  byId("details").replaceChildren(...content);
  if (hadFocus) byId("details").focus({ preventScroll: true });
  byId("status").textContent = byId("details").querySelector("h2, p")?.textContent ?? "";
  byId("welcome").hidden = Boolean(content.length || state.tool);
  byId("clear").disabled = !content.length;
  byId("search").value = state.q;
  document.body.classList.toggle("searching", Boolean(state.q.trim() && !state.course));
  for (const tool of ["analogy", "axes"]) {
    byId(tool).hidden = state.tool !== tool;
    for (const field of byId(tool).querySelectorAll("[name]")) field.value = state[field.name];
  }
  for (const name of ["tool", "group"])
    for (const button of document.querySelectorAll(`[data-${name}]`)) button.setAttribute("aria-pressed", button.dataset[name] === state[name]);
  if (state.tool === "analogy" && !byId("codes").options.length) for (const course of atlas.measured) byId("codes").append(new Option(fullName(course)));
  measureStage();
}

function focusNearest() {
  byId("nearest")?.querySelector("button").focus();
}

function pickGroup(changes) {
  update({ ...NOTHING_PICKED, ...changes });
  if (state.group && scene.lit) frame([...scene.lit]);
}

function ask(changes) {
  update({ ...NOTHING_PICKED, ...changes, asked: "1" });
  if (scene.named.length) frame(scene.named);
}

const ACTIONS = {
  back: () => (stepsBehind() ? history.back() : update({ course: "" })),
  nearest: focusNearest,
  example: () => ask(analogyExample()),
};

function onButton({ target }) {
  const button = target.closest("button");
  const { course, word, group, tool, term, fill, action } = button?.dataset ?? {};
  if (course !== undefined) {
    button.focus({ preventScroll: true }); // Safari would not, and Back returns to the focus.
    update({ course });
    frame(scene.named);
  }
  if (word !== undefined) find(word);
  if (group !== undefined) pickGroup({ group: group === state.group ? "" : group });
  if (tool !== undefined) update({ ...NOTHING_PICKED, tool });
  if (term !== undefined) ask({ [term]: fill });
  ACTIONS[action]?.();
}

function find(q, amends) {
  update({ ...NOTHING_PICKED, q }, amends);
  if (scene.lit?.size) moveView(0, 0, 1);
}

function clear() {
  setLasso(false);
  update({ ...BLANK, color: state.color });
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) return; // In a field, even Esc is the field's own.
  const action = { Escape: clear, "/": () => byId("search").select(), n: focusNearest }[event.key];
  if (action) event.preventDefault();
  action?.();
}

/** On a phone, a tap on the handle or a pull raises and lowers the panel. */
function setUpHandle() {
  const handle = byId("handle");
  const raise = (up) => handle.setAttribute("aria-expanded", document.body.classList.toggle("raised", up));
  let start;
  handle.onpointerdown = (event) => {
    start = event.clientY;
    handle.setPointerCapture(event.pointerId);
  };
  handle.onpointerup = ({ clientY }) => raise(Math.abs(clientY - start) < 12 ? undefined : clientY < start);
  handle.onclick = (event) => event.detail || raise(); // by keyboard
}

function setUpControls() {
  const varied = (attribute) => (attribute === "students" && !atlas.fromText) || new Set(atlas[attribute]).size > 1;
  for (const [attribute, name] of Object.entries(ATTRIBUTES)) if (varied(attribute)) byId("color").append(new Option(name, attribute));
  if (!byId("color").options.length) byId("color").append(new Option(ATTRIBUTES.subject, "subject"));
  const subjects = [...atlas.subjects.keys()].sort(inOrder);
  for (const select of byId("axes").elements) select.append(...subjects.map((subject) => new Option(subject, subject)));
  document.querySelector('[data-tool="axes"]').hidden = subjects.length < 2;
  byId("total").textContent = atlas.all.length.toLocaleString("en");

  byId(atlas.fromText ? "by-text" : "by-enrollments").hidden = false;
  byId("hollow").hidden = atlas.fromText || atlas.measured.length === atlas.all.length;
  byId("record").textContent = analogyRecord();

  const fields = (form) => Object.fromEntries(new FormData(form));
  byId("analogy").oninput = ({ target }) => (state[target.name] = target.value);
  byId("analogy").onsubmit = (event) => {
    event.preventDefault();
    ask(fields(event.target));
  };
  byId("axes").onchange = () => update({ ...NOTHING_PICKED, ...fields(byId("axes")) });
  byId("color").onchange = ({ target }) => update({ color: target.value, group: "" });
  byId("search").oninput = ({ target }) => find(target.value, Boolean(state.q && !state.course));
  byId("search").onkeydown = (event) => {
    const first = byId("matches")?.querySelector("button");
    if (!first || event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    first.focus();
    if (event.key === "Enter") first.click();
  };
  byId("details").onkeydown = (event) => {
    const sibling = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
    const item = event.target.closest("li");
    const next = item ? item[sibling]?.firstChild : event.key === "ArrowDown" && byId("details").querySelector("li button");
    if (!next) return;
    event.preventDefault();
    next.focus();
  };
  byId("clear").onclick = clear;
  byId("link").onclick = copyLink;
  document.addEventListener("click", onButton);
  document.addEventListener("keydown", onKey);
  canvas.addEventListener("viewchange", writeLinkSoon);
  byId("panel").addEventListener("scroll", writeLinkSoon);
  window.addEventListener("popstate", readLink);
  setUpHandle();
  listenToMap(
    ({ course, group }) => (group ? pickGroup({ color: group.attribute, group: group.name }) : update({ course: atlas.code[course] ?? "" })),
    (outline) => {
      setLasso(false);
      update({ ...NOTHING_PICKED, lasso: outline.flat().map((value) => +value.toFixed(5)).join("_") });
    },
  );
}

loadAtlas().then(() => {
  mapLayout = { ...makeLayout(atlas.x, atlas.y), islands: atlas.islands };
  setUpControls();
  readLink();
});
