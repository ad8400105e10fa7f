"""The demo's numbers against NumPy's, and its verdicts on tables built to earn them."""

import io
import re
import shlex

import numpy as np
import pytest
from numpy.polynomial import polynomial
from numpy.testing import assert_allclose

import polyridge
from polyridge.cli import main
from polyridge.demo import experiments, run_demo


def demo(**options):
    """The opening, then the six points."""
    out = io.StringIO()
    run_demo(out, **{"report": None, **options})
    return re.split(r"\n(?=\d\. .*\n-+\n)", out.getvalue())


def words(text):
    return " ".join(text.split())


def table(text):
    """The rows that hold only numbers."""
    rows = re.findall(r"^ {4}[-+ \d.,e]+$", text, flags=re.MULTILINE)
    return np.array([row.replace(",", "").split() for row in rows], dtype=float)


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "wave.csv"
    return demo(save_data=str(path)), path


@pytest.fixture
def on_table(tmp_path, monkeypatch):
    monkeypatch.setattr(experiments, "N_SPLITS", 10)

    def run(columns, **options):
        rows = [columns, *zip(*columns.values(), strict=True)]
        (tmp_path / "own.csv").write_text("".join(",".join(map(str, r)) + "\n" for r in rows))
        return [words(part) for part in demo(data=str(tmp_path / "own.csv"), **options)]

    return run


def rows_of(path):
    x, y = np.loadtxt(path, delimiter=",", skiprows=1).T
    _, distinct = np.unique(x, return_index=True)
    few = np.isin(
        np.arange(len(x)), distinct[np.linspace(0, len(distinct) - 1, 10).round().astype(int)]
    )
    return x, y, few


def rmse(coef, x, y):
    return np.sqrt(np.mean((polynomial.polyval(x, coef) - y) ** 2))


def test_the_generated_data_show_the_whole_argument(generated):
    parts, _ = generated
    verdicts = ["generated", "through every row", "That is overfitting", "collapses"]
    verdicts += ["better on the others", "the same model", "the error to expect"]
    for part, verdict in zip(parts, verdicts, strict=True):
        assert verdict in words(part)
    assert max(len(line) for line in "\n".join(parts[:-1]).splitlines()) <= 100


def test_points_1_and_2_match_polyfit(generated):
    parts, path = generated
    x, y, few = rows_of(path)
    assert table(parts[1])[:, 0].tolist() == [1, 2, 4, 7, 9]
    for first, second in zip(table(parts[1]), table(parts[2]), strict=True):
        coef = polynomial.polyfit(x[few], y[few], int(first[0]))
        truth = [rmse(coef, x[few], y[few]), np.abs(coef).max(), rmse(coef, x[~few], y[~few])]
        # Three digits are printed.
        assert_allclose([first[1], first[3], second[2]], truth, rtol=5e-3, atol=1e-9)


def test_point_3_matches_polyfit_on_the_same_halves(generated):
    parts, path = generated
    x, y, _ = rows_of(path)
    random, scores = np.random.default_rng([0, 1]), []
    for _ in range(100):
        halves = random.permutation(len(x)).reshape(2, -1)
        train = halves[0]
        fits = [polynomial.polyfit(x[train], y[train], degree) for degree in range(10)]
        errors = np.array([[rmse(coef, x[own], y[own]) for coef in fits] for own in halves])
        scores.append(1 - (errors / errors[:, :1]) ** 2)
    spread = np.percentile(np.array(scores)[:, 1], [5, 50, 95], axis=0)
    assert_allclose(table(parts[3]).T, [range(10), *scores[0], *spread], atol=5.1e-4)


def test_points_4_and_5_minimise_the_textbooks_cost(generated):
    parts, path = generated
    x, y, few = rows_of(path)
    powers, ridge = polynomial.polyvander(x[few], 8), np.diag([0] + [2 * 10 * 0.001] * 8)
    theta = np.linalg.solve(powers.T @ powers + ridge, powers.T @ y[few])
    printed = re.findall(r"^ +(?:intercept|x\S*) +\S+ +(\S+)$", parts[4], flags=re.MULTILINE)
    assert_allclose(np.array(printed, dtype=float), theta, rtol=5e-3)
    assert f"to {theta[1:] @ theta[1:]:.3g}." in words(parts[4])
    cost = rmse(theta, x[few], y[few]) ** 2 / 2 + 0.001 * theta[1:] @ theta[1:]
    assert_allclose(table(parts[5])[[0, -1], 1], [np.mean(y[few] ** 2) / 2, cost], rtol=1e-7)


def test_point_6_is_what_fit_gives_for_the_saved_table(generated):
    parts, path = generated
    model = polyridge.fit(path, penalty="raw", max_degree=20)
    shown = re.search(r"At degree (\d+):", words(parts[6]))[1]
    assert int(shown) <= 20 and "every degree up to 20." in words(parts[6])
    assert f"degree {model.degree} with η = {model.eta:g} (raw penalty) wins" in words(parts[6])
    assert f"RMSE of {model.nested.rmse:.3g} (R² {model.nested.r2:.3f})" in words(parts[6])


def test_the_seed_decides_the_rows(generated, tmp_path, monkeypatch):
    monkeypatch.setattr(experiments, "N_SPLITS", 2)
    for seed in 0, -1:
        demo(save_data=str(tmp_path / "again.csv"), seed=seed)
        assert ((tmp_path / "again.csv").read_bytes() == generated[1].read_bytes()) == (seed == 0)


def test_a_straight_line_is_not_called_overfitted(on_table):
    text = " ".join(on_table({"x": range(30), "y": range(1, 61, 2)}))
    assert "lie on a straight line" in text and "too strong" in text
    assert not re.search("That is overfitting|collapses|better on the others|The price", text)


def test_many_clean_rows_show_no_collapse_and_are_sampled(on_table):
    x = np.linspace(0, 50, 6000)
    parts = on_table({"x": x, "y": np.exp(x / 20)})
    assert "a random 1,000 of the 6,000 rows" in parts[0]
    assert "shows no overfitting" in parts[2] and "overfits little" in parts[3]
    assert "smooth penalty" in parts[4]


def test_noise_is_said_to_be_unpredictable(on_table):
    x, y = np.random.default_rng(1).normal(size=(2, 200))
    assert "hardly better than predicting the mean" in on_table({"x": x, "y": y})[6]


def test_the_best_feature_is_taken_unless_one_is_named(on_table):
    idle, real = np.random.default_rng(2).uniform(-1, 1, (2, 30))
    columns = {"out": real**2, "idle": idle, "kind": ["a", "b"] * 15, "real": real}
    assert "out against real" in on_table(columns, target="out")[0]
    assert "out against idle" in on_table(columns, target="out", features=["idle"])[0]


def test_four_dated_rows_are_enough_for_a_page(on_table, tmp_path):
    days = ["2024-01-01", "2024-02-01", "2024-04-01", "2024-09-01"]
    parts = on_table({"<b>day": days, "y": [1, 4, 2, 2]}, report=str(tmp_path / "page.html"))
    assert "No rows are left over" in parts[2] and "cannot be tested" in parts[2]
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;day" in page and "<b>day" not in page


@pytest.mark.parametrize(
    "columns, advice",
    [
        ({"x": [1, 2, 3], "y": [1, 4, 2]}, "needs 4 rows"),
        ({"x": [1, 2] * 4, "y": range(8)}, "found 8, 2 and 8"),
        ({"x": range(8), "y": [5] * 8}, "found 8, 8 and 1"),
        ({"kind": ["a", "b"] * 4, "y": range(8)}, "only text"),
    ],
)
def test_a_table_that_cannot_carry_the_lesson_is_refused(on_table, columns, advice):
    with pytest.raises(polyridge.DataError, match=advice):
        on_table(columns)


def test_options_that_contradict_each_other_are_refused(generated, tmp_path):
    with pytest.raises(polyridge.DataError, match="none was given"):
        demo(target="y")
    with pytest.raises(polyridge.DataError, match="Leave out one"):
        demo(data=str(generated[1]), save_data=str(tmp_path / "copy.csv"))


def test_a_failed_write_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(experiments, "N_SPLITS", 2)
    with pytest.raises(polyridge.DataError, match="Cannot write"):
        demo(save_data=str(tmp_path / "wave.csv"), report=str(tmp_path / "absent" / "page.html"))
    assert not list(tmp_path.iterdir())


def test_point_6_shows_a_dip_that_plain_refits_confirm(generated):
    parts, path = generated
    x, y, _ = rows_of(path)
    degree = int(re.search(r"At degree (\d+):", words(parts[6]))[1])
    eta, _, held_out = table(parts[6].replace("<- least", "")).T
    least = held_out.argmin()
    assert 0 < least < len(eta) - 1 and min(held_out[[0, -1]]) > 1.4 * held_out[least]
    misses = [
        polynomial.polyval(x[row], polynomial.polyfit(np.delete(x, row), np.delete(y, row), degree))
        - y[row]
        for row in range(len(x))
    ]
    assert held_out[0] == pytest.approx(np.sqrt(np.mean(np.square(misses))), rel=5e-3)


@pytest.mark.parametrize("own", [False, True], ids=["generated", "own table"])
def test_the_closing_command_gives_the_lessons_model(own, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(experiments, "N_SPLITS", 2)
    monkeypatch.chdir(tmp_path)
    x, noise = np.random.default_rng(0).uniform(0, 9, (2, 30))
    lines = [
        f'{np.sin(a) + b / 20},{b},{a},"lot {int(b)}"\n' for a, b in zip(x, noise, strict=True)
    ]
    (tmp_path / "my rows.csv").write_text("".join(['it\'s y,idle,"-x, mm",note\n', *lines]))
    options = {"data": "my rows.csv", "target": "it's y", "features": ["-x, mm"]} if own else {}
    last = demo(seed=-3, **options)[6]
    for command in re.findall(r"^ +polyridge (.*)$", last, flags=re.MULTILINE):
        main(shlex.split(command))
    printed = capsys.readouterr().out.split("polyridge fit")[-1]
    setting = re.search(r"degree (\d+ with η = \S+ \(\w+ penalty\)) wins", words(last))[1]
    assert f"Degree {setting}" in printed
    stated = float(re.search(r"error of about (\S+)", printed)[1])
    assert float(re.search(r"gives an RMSE of (\S+)", words(last))[1]) == pytest.approx(
        stated, 5e-3
    )


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_narrow_encoding_gets_plain_spellings_in_straight_columns(encoding, monkeypatch):
    monkeypatch.setattr(experiments, "N_SPLITS", 2)
    out = io.TextIOWrapper(io.BytesIO(), encoding)
    run_demo(out, report=None)
    out.seek(0)
    text = out.read()
    assert "\\" not in text and "6. The data choose eta\n" + "-" * 22 + "\n" in text
    heading, row = re.search(r"^( +eta \(raw penalty\) .*)\n(.*)", text, re.MULTILINE).groups()
    assert len(heading) == len(row)
