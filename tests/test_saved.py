"""A model that was saved as version 2 opens, and gives the predictions that it gave then."""

import gzip
import pickle
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import polyridge

FOLDER = Path(__file__).parent / "samples" / "model_v2"


@pytest.mark.parametrize("name", ["model.json", "model.pickle.gz"])
def test_a_saved_model_gives_its_recorded_predictions(name):
    if name.endswith(".json"):
        model = polyridge.load(FOLDER / name)
    else:
        model = pickle.loads(gzip.decompress((FOLDER / name).read_bytes()))
    rows = pd.read_csv(FOLDER / "predicted.csv")
    recorded = rows.pop("predicted")
    assert_allclose(model.predict(rows), recorded, rtol=1e-12)
