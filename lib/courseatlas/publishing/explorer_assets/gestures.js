// Mouse, touch and keys on the map.

const lassoButton = document.getElementById("lasso");
const tip = document.getElementById("tip");
const lassoIsOn = () => lassoButton.getAttribute("aria-pressed") === "true";

function setLasso(on) {
  lassoButton.setAttribute("aria-pressed", on);
  canvas.style.cursor = on ? "crosshair" : "";
}

function hover(x, y) {
  const { course, group } = targetAt(x, y, 10);
  tip.hidden = course === undefined;
  if (!lassoIsOn()) canvas.style.cursor = tip.hidden && !group ? "" : "pointer";
  if (tip.hidden) return;
  const { attribute } = scene.coloring;
  const value = valueOf(course, attribute);
  tip.replaceChildren(fullName(course), element("small", {}, value && `${ATTRIBUTES[attribute]}: ${value}`));
  tip.style.left = `${clamp(x + 12, 0, stage.width - tip.offsetWidth)}px`;
  tip.style.top = `${Math.max(0, y - tip.offsetHeight - 8)}px`;
}

/** `pick` is given a course, a group, or neither for empty space; `enclose` is given an outline. */
function listenToMap(pick, enclose) {
  const fingers = new Map();
  let travelled = 0, drawing = false;

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, [event.offsetX, event.offsetY]);
    travelled = fingers.size > 1 ? Infinity : 0;
    drawing = fingers.size === 1 && (lassoIsOn() || event.shiftKey);
    if (drawing) scene.outline = [toLayout(event.offsetX, event.offsetY)];
    tip.hidden = true;
  });
  canvas.addEventListener("pointermove", ({ pointerId, offsetX: x, offsetY: y }) => {
    if (!fingers.has(pointerId)) return hover(x, y);
    const [lastX, lastY] = fingers.get(pointerId);
    const step = Math.hypot(x - lastX, y - lastY);
    if (drawing && step < 8) return; // Few corners keep the link short.
    const other = [...fingers].find(([id]) => id !== pointerId)?.[1];
    fingers.set(pointerId, [x, y]);
    travelled += step;
    if (drawing) {
      scene.outline.push(toLayout(x, y));
      repaint();
    } else if (other) {
      zoomBy(Math.hypot(x - other[0], y - other[1]) / (Math.hypot(lastX - other[0], lastY - other[1]) || 1), ...other);
    } else pan(lastX - x, lastY - y);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!fingers.delete(event.pointerId)) return;
    if (drawing) enclose(scene.outline);
    else if (travelled < 6) pick(targetAt(event.offsetX, event.offsetY, event.pointerType === "touch" ? 22 : 10));
  });
  canvas.addEventListener("pointercancel", (event) => fingers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => (tip.hidden = true));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    tip.hidden = true;
    // A pinch on a trackpad arrives as small steps with Ctrl; some browsers count lines, not pixels.
    const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1);
    zoomBy(Math.exp(-clamp(pixels, -400, 400) / 400), event.offsetX, event.offsetY);
  }, { passive: false });

  const [closer, farther, whole] = [() => zoomBy(1.5), () => zoomBy(1 / 1.5), () => moveView(0, 0, 1)];
  const corners = () => [[6, 6], [stage.width - 6, 6], [stage.width - 6, stage.height - 6], [6, stage.height - 6]];
  const keys = {
    arrowleft: () => pan(-50, 0), arrowright: () => pan(50, 0), arrowup: () => pan(0, -50), arrowdown: () => pan(0, 50),
    "+": closer, "=": closer, "-": farther, 0: whole,
    enter: () => pick({ course: courseNear(stage.width / 2, stage.height / 2, Infinity) }),
    l: () => enclose(corners().map(([x, y]) => toLayout(x, y))),
  };
  canvas.addEventListener("keydown", (event) => {
    const action = keys[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  for (const [id, action] of Object.entries({ closer, farther, whole })) document.getElementById(id).onclick = action;
  lassoButton.onclick = () => setLasso(!lassoIsOn());
  canvas.onfocus = canvas.onblur = repaint;
  new ResizeObserver(measureStage).observe(canvas);
}
