// The state of the page, kept in the link's fragment and in the browser's history.

const byId = (id) => document.getElementById(id);
const BLANK = { tool: "", color: "", course: "", q: "", group: "", lasso: "", a: "", b: "", c: "", asked: "", across: "", up: "" };
const state = { ...BLANK };
const numbers = (text) => text.split("_").map(Number).filter(Number.isFinite);
const stepsBehind = () => history.state?.steps ?? 0;
let linkTimer;

function fragment() {
  const fields = { ...state, view: [view.x, view.y, view.zoom].map((value) => +value.toFixed(5)).join("_") };
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
}

/** Bring this step of the history up to date, with the place in the panel's list. */
function writeLink() {
  clearTimeout(linkTimer);
  const focus = byId("details").contains(document.activeElement) ? document.activeElement.dataset.course : undefined;
  history.replaceState({ steps: stepsBehind(), scroll: byId("panel").scrollTop, focus }, "", fragment());
}

// Browsers limit how often the address may change.
function writeLinkSoon() {
  clearTimeout(linkTimer);
  linkTimer = setTimeout(writeLink, 150);
}

/** Leave the present state behind, for Back to return to. */
function takeStep() {
  writeLink();
  history.pushState({ steps: stepsBehind() + 1 }, "", fragment());
}

function readLink() {
  const [fields, { scroll = 0, focus } = {}] = [new URLSearchParams(location.hash.slice(1)), history.state ?? undefined];
  for (const name in BLANK) state[name] = fields.get(name) ?? "";
  if (!["analogy", "axes"].includes(state.tool) || (state.tool === "axes" && atlas.subjects.size < 2)) state.tool = "";
  render();
  [...byId("details").querySelectorAll("[data-course]")].find((button) => button.dataset.course === focus)?.focus();
  byId("panel").scrollTop = scroll;
  const [x = 0, y = 0, zoom = 1] = numbers(fields.get("view") ?? "0_0_1");
  moveView(x, y, zoom);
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
