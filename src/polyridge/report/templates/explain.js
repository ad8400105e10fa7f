// Show why a row got its prediction: the baseline, and what each feature adds to it.

const explained = JSON.parse(byId("explanations").textContent);

function explain(at) {
  const { row, actual, predicted, parts } = explained.rows[at];
  const { baseline } = explained;
  const shares = parts.map(([place, value, share]) => [`${explained.features[place]} = ${value}`, Number(share)]);
  const nOthers = explained.features.length - parts.length;
  const rest = shares.reduce((left, [, share]) => left - share, predicted - baseline);
  if (nOthers) shares.push([`${nOthers} other feature${nOthers > 1 ? "s" : ""}`, rest]);
  const longest = Math.max(...shares.map(([, share]) => Math.abs(share))) || 1;
  // The same decimals on every line, so that the column can be added up.
  const places = Math.min(Math.max(3 - Math.floor(Math.log10(longest)), 0), 20);
  const format = { minimumFractionDigits: places, maximumFractionDigits: places };
  const body = byId("explanation").tBodies[0];
  body.replaceChildren();
  const addLine = (name, value, isShare) => {
    const line = body.insertRow();
    line.appendChild(document.createElement("th")).textContent = name;
    line.insertCell().textContent = value?.toLocaleString("en", { ...format, signDisplay: isShare ? "exceptZero" : "auto" });
    const bar = line.insertCell().appendChild(document.createElement("div"));
    line.className = !isShare ? "total" : value < 0 ? "lowers" : "raises";
    bar.style.width = isShare ? `${(50 * Math.abs(value)) / longest}%` : 0;
  };
  addLine("Baseline", baseline);
  for (const [name, share] of shares) addLine(name, share, true);
  addLine("Predicted", predicted);
  addLine("Actual", actual);
  byId("explained-row").textContent = row ? `row ${row.toLocaleString("en")}` : "this test row";
  for (const dot of document.querySelectorAll(DOTS)) dot.classList.toggle("ringed", dot.__data__.datum.at === at);
}

function connectExplanation() {
  onPick((datum) => {
    if (!("at" in datum)) return;
    explain(datum.at);
    byId("explanation").scrollIntoView({ block: "nearest", behavior: "smooth" });
  });
  explain(explained.first);
}
