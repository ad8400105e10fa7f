"""What release f01e894 saved still opens, and gives the answers that it recorded then."""

import gzip
import json
import pickle
import pickletools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import polyridge

FOLDER = Path(__file__).parent / "samples" / "release_1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
ESTIMATORS = [name for name in EXPECTED if name.startswith("estimator")]
MODELS = [name for name in EXPECTED if name not in ESTIMATORS]


def opened(name):
    if name.endswith(".json"):
        return polyridge.load(FOLDER / name)
    return pickle.loads(gzip.decompress((FOLDER / name).read_bytes()))


def saved_again(model, how, folder):
    if how == "file":
        model.save(folder / "again.json")
        return polyridge.load(folder / "again.json")
    return pickle.loads(pickle.dumps(model)) if how == "pickle" else model


@pytest.mark.parametrize("how", ["as it is", "file", "pickle"])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_its_recorded_answers(name, how, tmp_path):
    model, new = saved_again(opened(name), how, tmp_path), FOLDER / "new.csv"
    found = {
        "predict": model.predict(new),
        "coefficients": model.coefficients,
        "powers": model.powers,
        "train_rmse": model.train.rmse,
        "extrapolated": model.extrapolated(new),
        "interval": model.interval(new, 0.9),
    }
    for key, right in EXPECTED[name].items():
        assert_allclose(found[key], right, rtol=1e-13, err_msg=key)
    assert "Target:" in str(model) and "def predict" in model.export("python")


@pytest.mark.parametrize("how", ["as it is", "pickle"])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_takes_another_batch(name, how, tmp_path):
    estimator, right = saved_again(opened(name), how, tmp_path), EXPECTED[name]
    new, train = (pd.read_csv(FOLDER / table) for table in ("new.csv", "train.csv"))
    X = new[["load"]].to_numpy()
    assert_allclose(estimator.predict(X), right["predict"], rtol=1e-13)
    estimator.partial_fit(train[["load"]].to_numpy(), train["y"].to_numpy() + 1)
    assert_allclose(estimator.predict(X), right["predict_after_another_batch"], rtol=1e-10)


def test_an_old_pickle_keeps_what_its_report_draws():
    result = opened("model.pickle.gz")._result
    assert len(result.train_sample) == result.rows
    winner = result.exploration.series(*result.exploration.winner)
    assert_allclose(winner.cheb_coef, result.predictor.curve.series.cheb_coef)


@pytest.mark.parametrize("name", ["model.pickle.gz", *ESTIMATORS])
def test_an_old_pickle_opens_before_anything_is_imported(name):
    code = "import gzip, pickle, sys; print(type(pickle.load(gzip.open(sys.argv[1]))).__name__)"
    done = subprocess.run([sys.executable, "-c", code, FOLDER / name], capture_output=True)
    assert done.stdout.strip() in (b"Model", b"PolynomialRidge"), done.stderr


@pytest.mark.parametrize("n_rows", [50, 6000])
def test_a_new_pickle_names_only_the_public_classes(n_rows):
    x = np.linspace(0, 1, n_rows)[:, None]
    content = pickle.dumps(polyridge.PolynomialRidge(max_degree=3).fit(x, np.sin(x[:, 0])))
    texts = [text for _, text, _ in pickletools.genops(content) if isinstance(text, str)]
    assert {text for text in texts if text.startswith("polyridge.")} == {
        "polyridge.estimator",
        "polyridge.api.model",
    }
