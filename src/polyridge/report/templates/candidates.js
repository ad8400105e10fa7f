// Unpack one candidate from what candidates.py stored, and evaluate its curves.

const candidates = JSON.parse(byId("candidates").textContent);
const nEtas = candidates.etas.length;

/** Row `row` of a packed array that has `nRows` rows. */
function unpack(text, row, nRows = nEtas, Type = Float64Array) {
  const values = new Type(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  const width = values.length / nRows;
  return Array.from(values.subarray(row * width, (row + 1) * width));
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Σ coef[k]·T_k(u) and its derivative in u, by T_{k+1} = 2u·T_k − T_{k−1}. */
function chebyshev(coef, u) {
  let [before, term, slopeBefore, slope] = [1, u, 0, 1];
  let [total, totalSlope] = [0, 0];
  for (const c of coef.slice(1)) {
    total += c * term;
    totalSlope += c * slope;
    [slopeBefore, slope] = [slope, 2 * term + 2 * u * slope - slopeBefore];
    [before, term] = [term, 2 * u * term - before];
  }
  return [total + coef[0], totalSlope];
}

// The inverse of each transform in features/transforms.py.
const inverses = { log: Math.exp, log10: (z) => 10 ** z, sqrt: (z) => Math.max(z, 0) ** 2, reciprocal: (z) => 1 / z, asinh: Math.sinh };

function inOwnUnits(z) {
  const { transform } = candidates;
  return transform ? inverses[transform.kind](z) - transform.shift : z;
}

/** A candidate of one feature, as a function of a chart's row. After the last η comes η = 0. */
function curveOf(degree, row) {
  const coef = unpack(candidates.degrees[degree].curves, row, nEtas + 1);
  if (candidates.levels) return ({ x }) => inOwnUnits(coef[x]);
  const [lower, upper] = candidates.ends;
  const half = (upper - lower) / 2 || 1;
  return ({ x, input = x }) => {
    const from = candidates.extrapolation === "continue" ? input : clamp(input, lower, upper);
    const [value, slope] = chebyshev(coef, (from - (lower + upper) / 2) / half);
    const beyond = candidates.extrapolation === "linear" ? (slope * (input - from)) / half : 0;
    return inOwnUnits(value + beyond);
  };
}

/** Actual less predicted, for each point. */
function residualsOf(degree, eta, points) {
  const { residuals, steps } = candidates.degrees[degree];
  if (!residuals) {
    const curve = curveOf(degree, eta);
    return points.map((point) => point.y - curve(point));
  }
  const [step] = unpack(steps, eta);
  return unpack(residuals, eta, nEtas, Int16Array).map((multiple) => multiple * step);
}
