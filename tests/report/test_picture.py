"""The picture, in both formats, and the notebook's display."""

import base64
import re
import struct
import subprocess
import sys
from xml.etree import ElementTree

import altair as alt
import pyarrow as pa
import pytest

import polyridge
from polyridge.report.picture import picture_spec

PNG = b"\x89PNG\r\n\x1a\n"


def texts(path):
    return {element.text for element in ElementTree.parse(path).iter() if element.text}


@pytest.fixture
def model(wave):
    return polyridge.fit(*wave, max_degree=5, eta=[0.001], test_size=0.25)


def test_png_in_any_case(model, tmp_path):
    model.plot(tmp_path / "fit.PNG")
    content = (tmp_path / "fit.PNG").read_bytes()
    assert content.startswith(PNG)
    assert min(struct.unpack(">II", content[16:24])) > 1000


def test_svg_names_the_setting_and_the_series(model, tmp_path):
    model.plot(tmp_path / "fit.svg")
    assert texts(tmp_path / "fit.svg") >= {
        f"y: degree {model.degree}, η = 0.001 (smooth penalty)",
        "training",
        "test",
        "no penalty (η = 0)",
        "95% prediction band",
        "Residuals",
        "Error by degree",
    }


@pytest.mark.parametrize("name", ["fit.jpg", "fit", "png"])
def test_another_ending_is_refused(model, tmp_path, name):
    with pytest.raises(polyridge.DataError, match=r"End it in \.png or \.svg"):
        model.plot(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_several_features_with_hostile_names_and_from_a_file(mixed, tmp_path, capfd):
    names = ["</svg>&", "constructor", "a.b[\"0']\\", "y\x01"]
    model = polyridge.fit(pa.table(mixed.columns, names), max_degree=2)
    model.save(tmp_path / "model.json")
    for one, has_rows in (model, True), (polyridge.load(tmp_path / "model.json"), False):
        one.plot(tmp_path / "fit.svg")
        found = texts(tmp_path / "fit.svg")
        assert found >= {*names[:3], "oak", "What matters", "Error by degree"}
        assert ("Predicted against actual" in found) == has_rows
    # Vega reports a chart that it cannot draw only by printing.
    assert capfd.readouterr().err == ""


def test_the_specs_are_valid_vega_lite(wave, mixed):
    for fitted in polyridge.fit(*wave, degree=3, solver="descent"), polyridge.fit(mixed, degree=1):
        alt.VConcatChart.validate({**picture_spec(fitted._result), "datasets": {}})


def test_a_notebook_gets_a_light_and_inert_fragment(wave):
    model = polyridge.fit(pa.table({"<b>x": wave[0], "y": wave[1]}), max_degree=5)
    html = model._repr_html_()
    assert len(html) < 300_000
    assert f"polynomial of degree {model.degree}" in html and "&lt;b&gt;x" in html
    assert not re.search(r"<script|<style|<b>|\sid=|https?:", html)
    (picture,) = re.findall(r'src="data:image/png;base64,([^"]+)"', html)
    assert base64.b64decode(picture).startswith(PNG)


def test_chart_libraries_load_only_when_something_is_drawn():
    code = (
        "import io, sys, polyridge.report, polyridge.demo;"
        "polyridge.demo.run_demo(io.StringIO(), report=None);"
        "print([name for name in ('altair', 'vl_convert', 'jinja2') if name in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "[]\n"


@pytest.mark.skipif(sys.platform != "linux", reason="the limit is enforced on Linux")
@pytest.mark.parametrize("output", ["--plot fit.png", "--report fit.html"])
def test_a_death_while_drawing_is_one_message_and_the_model_is_saved(output, tmp_path):
    (tmp_path / "line.csv").write_text("x,y\n1,1\n2,2.1\n3,2.9\n4,4\n5,5.1\n")
    command = f'ulimit -v 6000000; "$0" -m polyridge fit line.csv --save model.json {output}'
    done = subprocess.run(
        ["bash", "-c", command, sys.executable], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 2 and "ulimit -v unlimited" in " ".join(done.stderr.split())
    assert "Traceback" not in done.stderr and "vl_convert.abi3" not in done.stderr
    assert polyridge.load(tmp_path / "model.json").rows == 5


def test_a_notebook_keeps_its_text_if_drawing_cannot_start(model, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    html = model._repr_html_()
    assert "could not be started" in html and "y = " in html and "<img" not in html
