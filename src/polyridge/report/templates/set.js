// Highlight one level's models in the charts and in the table.

// For each chart and level, the columns of each dataset that shows the level.
const highlights = JSON.parse(byId("highlights").textContent);

function rowsOf(columns) {
  const names = Object.keys(columns);
  return (columns[names[0]] ?? []).map((_, i) => Object.fromEntries(names.map((name) => [name, columns[name][i]])));
}

function highlight(place) {
  byId("level").value = place;
  for (const [name, levels] of Object.entries(highlights)) {
    replaceData(name, Object.fromEntries(Object.entries(levels[place]).map(([key, columns]) => [key, rowsOf(columns)])));
  }
  for (const entry of byId("models").tBodies) entry.classList.toggle("picked", entry.dataset.level === String(place));
}

function connectPicker() {
  if (!byId("level")) return;
  byId("level").addEventListener("change", () => highlight(byId("level").value));
  onPick((datum) => "level" in datum && highlight(datum.level));
  highlight(byId("level").value);
}
