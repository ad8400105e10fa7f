// Draw each figure's spec in the element that has its name, on the screen and on paper.
"use strict";

const byId = (id) => document.getElementById(id);
const specs = JSON.parse(byId("specs").textContent);
const views = {};

async function drawCharts() {
  for (const [name, spec] of Object.entries(specs)) {
    // Vega marks the rows that it is given as its own, so it gets copies.
    const drawn = await vegaEmbed(byId(name), structuredClone(spec), { actions: false, renderer: "svg" });
    views[name] = drawn.view;
    connectPointer(byId(name), drawn.view);
    await new Promise((painted) => setTimeout(painted));
  }
}

const DOTS = ".mark-symbol.role-mark path";
// In pixels: how far from a dot a mouse, and a finger, may point.
const [MOUSE_REACH, FINGER_REACH] = [12, 30];
const pickers = [];
const onPick = (picker) => pickers.push(picker);

/** The nearest dot that has a tooltip, whatever lies over it, or else the cell under the pointer. */
function pointedAt(chart, event) {
  let found = event.target.matches(".mark-rect path") ? event.target.__data__ : null;
  let least = event.pointerType === "touch" ? FINGER_REACH : MOUSE_REACH;
  for (const layer of chart.querySelectorAll(".mark-symbol.role-mark")) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(layer.getScreenCTM().inverse());
    for (const { __data__: item } of layer.children) {
      const distance = Math.hypot(item.x - x, item.y - y);
      if (item.tooltip && distance <= least) [found, least] = [item, distance];
    }
  }
  return found?.tooltip ? found : null;
}

/** Vega's own tooltips need a mouse, and a dot that is on top. */
function connectPointer(chart, view) {
  const show = (event, item) => view.tooltip()(null, event, item, item?.tooltip);
  let touched = null;
  for (const type of ["pointermove", "pointerup", "pointerout"]) {
    const follow = (event) => {
      event.stopPropagation();
      if (type !== "pointerout") touched = pointedAt(chart, event);
      show(event, type !== "pointerout" && touched);
    };
    chart.addEventListener(type, follow, { capture: true });
  }
  addEventListener("scroll", show);
  chart.addEventListener("click", (event) => {
    show(event, touched);
    if (touched) for (const picker of pickers) picker(touched.datum);
  });
}

/** The rows that a chart started with. */
const original = (name, key) => specs[name].datasets[`${name}_${key}`];

function replaceData(name, datasets) {
  if (!(name in views)) return;
  for (const [key, rows] of Object.entries(datasets)) {
    if (original(name, key)) views[name].data(`${name}_${key}`, structuredClone(rows));
  }
  views[name].resize().runAsync();
}

function restoreData(name, keys) {
  replaceData(name, Object.fromEntries(keys.map((key) => [key, original(name, key)])));
}

function announceReady() {
  document.body.dataset.ready = "true";
}

// A browser would otherwise shrink the screen's charts to the paper, text and all.
async function layOut(onPaper) {
  const { classList } = document.documentElement;
  classList.toggle("paper", onPaper);
  classList.toggle("redrawing", onPaper);
  dispatchEvent(new Event("resize"));
  await Promise.all(Object.values(views).map((view) => view.runAsync()));
  classList.remove("redrawing");
}
addEventListener("beforeprint", () => layOut(true));
addEventListener("afterprint", () => layOut(false));

for (const button of document.querySelectorAll("button[data-copies]")) {
  button.addEventListener("click", async () => {
    const text = byId(button.dataset.copies);
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(text);
      button.textContent = "Selected: press Ctrl+C";
    }
    setTimeout(() => (button.textContent = "Copy"), 3000);
  });
}
