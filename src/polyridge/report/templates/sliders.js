// Redraw the charts, the scores and the coefficients for the sliders' setting.

const [low, high] = candidates.span;
const height = high - low;

function written(value, digits) {
  if (!Number.isFinite(value)) return "undefined";
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size && (size < 1e-4 || size >= 1e7) ? rounded.toExponential() : String(rounded);
}

function fill(cell, value, digits) {
  cell.textContent = written(value, digits);
  cell.title = Number.isFinite(value) ? String(value) : "";
}

function showScores(numbers, eta) {
  for (const [id, text] of Object.entries(numbers.scores)) {
    const [value] = unpack(text, eta);
    // An R² near 1 needs digits beyond its nines.
    const nines = id.endsWith("r2") && value < 1 ? Math.floor(-Math.log10(1 - value)) : 0;
    fill(byId(id), value, { freedom: 3, largest: 6 }[id] ?? clamp(nines + 2, 5, 12));
  }
}

function showCoefficients({ coefficients, count }, eta) {
  const table = byId("coefficients");
  const values = (byId("free") ? [eta, 0] : [eta]).map((own) => unpack(coefficients, own));
  table.tBodies[0].replaceChildren();
  values[0].forEach((_, term) => {
    const line = table.tBodies[0].insertRow();
    line.appendChild(document.createElement("th")).textContent = candidates.terms[term];
    for (const column of values) fill(line.insertCell(), column[term], 6);
  });
  const [shown, all] = [values[0].length, count.toLocaleString("en")];
  byId("count").textContent =
    shown < count ? `The first ${shown} of ${all} terms.` : `${all} term${count === 1 ? "" : "s"}.`;
}

function showCurve(degree, eta, isChosen) {
  // The key lists only what is drawn at this setting.
  for (const entry of document.querySelectorAll(".key li")) {
    if (entry.textContent.endsWith("band")) entry.hidden = !isChosen;
    if (entry.textContent.startsWith("no penalty")) entry.hidden = !candidates.etas[eta];
  }
  if (isChosen) return restoreData("curve0", ["fit", "unpenalized", "prediction", "confidence"]);
  const along = (row) => {
    const curve = curveOf(degree, row);
    return original("curve0", "fit").map((step) => ({ x: step.x, y: clamp(curve(step), ...candidates.reach) }));
  };
  const unpenalized = candidates.etas[eta] ? along(nEtas) : [];
  replaceData("curve0", { fit: along(eta), unpenalized, prediction: [], confidence: [] });
}

function showPoints(degree, eta, isChosen) {
  const names = ["residuals", "weighted", "predicted"].filter((name) => name in views);
  if (isChosen) return names.forEach((name) => restoreData(name, ["points"]));
  const points = original(candidates.alone ? "curve0" : "predicted", "points");
  const misses = residualsOf(degree, eta, points);
  for (const name of names) {
    const moved = original(name, "points").map((point, i) => ({
      ...point,
      x: candidates.alongFeature ? point.x : clamp(points[i].y - misses[i], low, high),
      y: name === "predicted" ? point.y : clamp(misses[i], -height, height),
    }));
    replaceData(name, { points: moved });
  }
}

function showPaths(degree, eta) {
  if (!("paths" in views)) return;
  const { paths, pathDegrees } = candidates.degrees[degree];
  const lines = candidates.etas.flatMap((_, x) =>
    unpack(paths, x, nEtas, Float32Array).map((y, term) => ({ x, y, term, degree: pathDegrees[term] })),
  );
  replaceData("paths", { lines: lines.length ? lines : original("paths", "lines"), setting: [{ x: eta }] });
}

function showSetting() {
  const [degree, eta] = [byId("degree").valueAsNumber, byId("eta").valueAsNumber];
  const isChosen = degree === candidates.winner[0] && eta === candidates.winner[1];
  const etaText = written(candidates.etas[eta], 15);
  byId("degree-value").value = degree;
  byId("eta-value").value = etaText;
  byId("eta").setAttribute("aria-valuetext", `${etaText} (${candidates.penalty} penalty)`);
  byId("back").disabled = isChosen;
  byId("back").textContent = isChosen ? "This is the chosen model" : "Back to the chosen model";
  byId("at-chosen").hidden = !isChosen;
  byId("elsewhere").hidden = isChosen;
  const settings = byId("settings");
  settings.textContent = settings.dataset.pattern.replace("{degree}", degree).replace("{eta}", candidates.etas[eta]);
  showScores(candidates.degrees[degree], eta);
  showCoefficients(candidates.degrees[degree], eta);
  if (candidates.alone) showCurve(degree, eta, isChosen);
  showPoints(degree, eta, isChosen);
  showPaths(degree, eta);
  replaceData("map", { setting: [{ x: eta, y: degree }] });
}

function moveSliders(degree, eta) {
  byId("degree").value = degree;
  byId("eta").value = eta;
  showSetting();
}

function connectSliders() {
  for (const id of ["degree", "eta"]) byId(id).addEventListener("input", showSetting);
  byId("back").addEventListener("click", () => moveSliders(...candidates.winner));
  onPick((datum) => "place" in datum && "degree" in datum && moveSliders(datum.degree, datum.place));
  showSetting();
}
