"""A real cluster of two processes on loopback gives what one process gives."""

import json
import os
import socket
import subprocess
import sys

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from oracles import wavy

import polyridge
from polyridge.cli import main


@pytest.fixture(scope="module")
def client():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    options = {"threads_per_worker": 1, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, **loopback, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def table():
    X, y = wavy(60_000, 2)
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": np.where(y > 1, "high", "low"), "y": y})
    table.loc[::1000, "b"] = np.nan
    return table.sort_values("a", ignore_index=True)


@pytest.fixture
def files(table, tmp_path):
    for part in range(6):
        table[part * 10_000 : (part + 1) * 10_000].to_csv(tmp_path / f"{part}.csv", index=False)
    return str(tmp_path / "*.csv")


def assert_alike(found, local):
    for key in "rows", "dropped_rows", "degree", "eta", "inputs", "warnings":
        assert found[key] == local[key]
    for key in "train", "cv", "nested", "test":
        assert (found[key] or {}) == pytest.approx(local[key] or {}, rel=1e-10)


def test_a_dask_frame(client, table):
    frame, options = dd.from_pandas(table, npartitions=9), {"max_degree": 5, "test_size": 0.1}
    found, local = polyridge.fit(frame, "y", **options), polyridge.fit(table, "y", **options)
    assert_alike(found._result.summary(), local._result.summary())
    assert_allclose(found.predict(frame), local.predict(table), atol=1e-7)


@pytest.mark.parametrize("n_rows", [300, 30_000])
def test_dask_arrays(client, n_rows):
    X, y = wavy(n_rows)
    found = polyridge.fit(
        da.from_array(X, chunks=n_rows // 7), da.from_array(y, chunks=n_rows // 3)
    )
    assert_alike(found._result.summary(), polyridge.fit(X, y)._result.summary())


def raw_table(n_rows):
    """Thousands of shops, blanks, dates, and prices whose errors are in proportion."""
    rng = np.random.default_rng(0)
    shop, size, day = (rng.integers(most, size=n_rows) for most in (2000, 10**6, 900))
    level = rng.normal(0, 0.3, 2000)[shop] + 4e-6 * size + 0.5 * (day % 7 == 2)
    return pd.DataFrame(
        {
            "shop": np.char.add("s", shop.astype(str)),
            "size": np.where(rng.uniform(size=n_rows) < 0.02, np.nan, size),
            "day": np.datetime64("1970-01-01") + day,
            "y": np.exp(level + rng.normal(0, 0.2, n_rows)),
        }
    )


def long_curve(n_rows):
    rng = np.random.default_rng(0)
    x = 1000 ** rng.uniform(size=n_rows)
    return pd.DataFrame({"x": x, "y": x**0.5 * np.exp(rng.normal(0, 0.03, n_rows))})


@pytest.mark.parametrize("make", [raw_table, long_curve])
def test_a_long_table_gets_the_same_choices(client, make):
    """Two gross rows of very different sizes, of which only the worse is at an end of the range."""
    table = make(20_000)
    table.loc[[9000, 15_000], "y"] = -1e9, -1e6
    found, local = polyridge.fit(dd.from_pandas(table, npartitions=5)), polyridge.fit(table)
    assert found.set_aside == local.set_aside == [9001, 15_001]
    assert found.transforms == local.transforms is not None
    assert found.choices == local.choices
    assert found.nested.rmse == pytest.approx(local.nested.rmse, rel=1e-6)
    assert_allclose(found.predict(table[:500]), local.predict(table[:500]), rtol=1e-6)


def test_a_heavy_tail_beyond_the_sample_is_no_gross_error():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(size=200_000), rng.permutation(200_000) + 1.0])
    X[:, 1] = 1 / X[:, 1]  # The exact quantiles of a Pareto tail, which leave no gap.
    model = polyridge.fit(X, X[:, 0] + rng.normal(0, 0.1, len(X)), nested=False)
    assert model.set_aside == []


def test_a_worker_is_killed_midway(client, table, tmp_path):
    numbers = table[["a", "b", "y"]]

    def read(part):
        if part == 4 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os._exit(1)
        return numbers[part * 7500 : (part + 1) * 7500]

    frame = dd.from_delayed([dask.delayed(read)(part) for part in range(8)], meta=numbers[:0])
    found = polyridge.fit(frame, max_degree=6)
    assert (tmp_path / "killed").exists()
    assert_alike(found._result.summary(), polyridge.fit(numbers, max_degree=6)._result.summary())
    client.wait_for_workers(2)


def test_the_command_on_a_scheduler_and_on_its_own_workers(client, files, capsys):
    line = ["fit", files, "--max-degree", "4", "--json"]
    assert main(line) == 0
    local = json.loads(capsys.readouterr().out)
    for more in ["--scheduler", client.scheduler.address], ["--workers", "2"]:
        done = subprocess.run(
            [sys.executable, "-m", "polyridge", *line, *more], capture_output=True
        )
        assert done.returncode == 0 and b"Traceback" not in done.stderr
        assert_alike(json.loads(done.stdout), local)


def test_a_bad_cell_on_a_worker_is_named(client, files, tmp_path, capsys):
    with open(tmp_path / "5.csv", "a") as stream:
        stream.write("oops,1,low,1\n")
    assert main(["fit", files, "--scheduler", client.scheduler.address]) == 2
    assert "line 10002" in capsys.readouterr().err.replace("10,002", "10002")


def test_a_scheduler_that_does_not_answer(files, capsys):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        assert main(["fit", files, "--scheduler", f"127.0.0.1:{unanswered.getsockname()[1]}"]) == 2
    assert "No Dask scheduler answers" in capsys.readouterr().err


def test_without_the_extra(files):
    code = (
        "import sys; sys.modules['dask'] = None; from polyridge.cli import main; sys.exit(main())"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, "fit", files, "--workers", "2"], capture_output=True
    )
    assert done.returncode == 2 and b"pip install '.[dask]'" in done.stderr


def test_a_scheduler_that_is_lost_midway_gives_one_message(files):
    """The cluster's process ends itself as soon as it is given work."""
    code = """if True:
        import os, time, distributed
        options = {"processes": False, "protocol": "tcp", "scheduler_kwargs": {"dashboard": False}}
        cluster = distributed.LocalCluster(
            n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", **options
        )
        print(cluster.scheduler_address, flush=True)
        while not cluster.scheduler.tasks:
            time.sleep(0.001)
        os._exit(1)
    """
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            line = ["fit", files, "--scheduler", server.stdout.readline().strip()]
            done = subprocess.run([sys.executable, "-m", "polyridge", *line], capture_output=True)
        finally:
            server.kill()
    assert done.returncode == 2 and b"scheduler was lost" in done.stderr
    assert done.stderr.count(b"\n") == 1
