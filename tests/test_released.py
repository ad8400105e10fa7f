"""What each release saved still opens, and gives the answers that it recorded then."""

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

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = {
    f"{folder}/{name}": right
    for folder in ("release_1", "release_2", "release_3")
    for name, right in json.loads((SAMPLES / folder / "expected.json").read_text()).items()
}
ESTIMATORS = [name for name in EXPECTED if "/estimator" in name]
SETS = [name for name in EXPECTED if "/set" in name]
MODELS = [name for name in EXPECTED if name not in ESTIMATORS + SETS]
PICKLES = [
    name
    for name in EXPECTED
    if name.endswith(("1/model.pickle.gz", "1/estimator_long.pickle.gz", "2/set.pickle.gz"))
]


def opened(name):
    if name.endswith(".json"):
        return polyridge.load(SAMPLES / name)
    return pickle.loads(gzip.decompress((SAMPLES / name).read_bytes()))


def beside(name, table):
    return pd.read_csv((SAMPLES / name).with_name(table))


def saved_again(model, how, folder):
    if how == "file":
        model.save(folder / "again.json")
        return polyridge.load(folder / "again.json")
    return pickle.loads(pickle.dumps(model)) if how == "pickle" else model


@pytest.mark.parametrize("how", ["as it is", "file", "pickle"])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_its_recorded_answers(name, how, tmp_path):
    model, new = saved_again(opened(name), how, tmp_path), (SAMPLES / name).with_name("new.csv")
    found = {
        "predict": lambda: model.predict(new),
        "coefficients": lambda: model.coefficients,
        "powers": lambda: model.powers,
        "train_rmse": lambda: model.train.rmse,
        "extrapolated": lambda: model.extrapolated(new),
        "interval": lambda: model.interval(new, 0.9),
        "gradient": lambda: model.gradient(new),
    }
    for key, right in EXPECTED[name].items():
        if right is None:
            assert found[key]() is None, key
        else:
            # SciPy 1.16 gives Student's quantiles to about eleven digits.
            rtol = 1e-10 if key == "interval" else 1e-13
            assert_allclose(found[key](), np.array(right, dtype=float), rtol=rtol, err_msg=key)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_printed_and_exported(name):
    model = opened(name)
    assert model.target in str(model) and "def predict" in model.export("python")


@pytest.mark.parametrize("how", ["as it is", "file", "pickle"])
@pytest.mark.parametrize("name", SETS)
def test_a_set_gives_its_recorded_answers(name, how, tmp_path):
    models = saved_again(opened(name), how, tmp_path)
    assert {" ".join(key) for key in models} == EXPECTED[name].keys()
    for key, model in models.items():
        assert_allclose(
            model.predict(beside(name, "new.csv")), EXPECTED[name][" ".join(key)], 1e-13
        )


@pytest.mark.parametrize("how", ["as it is", "pickle"])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_takes_another_batch(name, how, tmp_path):
    estimator, right = saved_again(opened(name), how, tmp_path), EXPECTED[name]
    new, train = beside(name, "new.csv"), beside(name, "train.csv")

    def features(table):
        names = getattr(estimator, "feature_names_in_", None)
        return table[["load"]].to_numpy() if names is None else table[names]

    assert_allclose(estimator.predict(features(new)), right["predict"], rtol=1e-13)
    if "predict_after_another_batch" in right:
        estimator.partial_fit(features(train), train["y"].to_numpy() + 1)
        later = estimator.predict(features(new))
        assert_allclose(later, right["predict_after_another_batch"], rtol=1e-10)


def test_an_old_pickle_keeps_what_its_report_draws():
    result = opened("release_1/model.pickle.gz")._result
    assert len(result.train_sample) == result.rows
    winner = result.exploration.series(*result.exploration.winner)
    assert_allclose(winner.cheb_coef, result.predictor.expansion.coef)


@pytest.mark.parametrize("name", PICKLES)
def test_an_old_pickle_opens_before_anything_is_imported(name):
    code = "import gzip, pickle, sys; print(type(pickle.load(gzip.open(sys.argv[1]))).__name__)"
    done = subprocess.run([sys.executable, "-c", code, SAMPLES / name], capture_output=True)
    assert done.stdout.strip() in (b"Model", b"ModelSet", b"PolynomialRidge"), done.stderr


@pytest.mark.parametrize("n_rows", [50, 6000])
def test_a_new_pickle_names_only_the_public_classes(n_rows):
    x = np.linspace(0, 1, n_rows)[:, None]
    content = pickle.dumps(polyridge.PolynomialRidge(max_degree=3).fit(x, np.sin(x[:, 0])))
    texts = [text for _, text, _ in pickletools.genops(content) if isinstance(text, str)]
    assert {text for text in texts if text.startswith("polyridge.")} == {
        "polyridge.estimator",
        "polyridge.api.model",
    }
