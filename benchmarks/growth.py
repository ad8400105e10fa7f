"""How a bare call's time and memory grow from a usual table to one ten times its size.

    python benchmarks/growth.py

Each fit is `polyridge fit FILE` in a process of its own, on Linux. The time is that of a second
fit there, so that starting up does not flatter the ratio. The memory is the first one's peak.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from timing import run, surface

# The process reports its own peak: the kernel's count for a child starts from its parent's.
MEASURED = """
import time, polyridge.cli as cli
def twice(main=cli.main):
    status, report = main(), open("/proc/self/status").read()
    start = time.perf_counter()
    status = status or main()
    print(time.perf_counter() - start, report.split("VmHWM:")[1].split()[0])
    return status
cli.main = twice
cli.run()
"""
# What grows, the usual table, and the names of its sizes that are then ten times as large.
CASES = [
    ("Rows, from 2,000 × 8", {"n_rows": 2000, "n_features": 8}, ["n_rows"]),
    ("Rows, from 400,000 × 1", {"n_rows": 400_000, "n_features": 1}, ["n_rows"]),
    ("Rows, from 400,000 × 8", {"n_rows": 400_000, "n_features": 8}, ["n_rows"]),
    (
        "Rows, from 50,000 × 8 with blanks, text and dates",
        {"n_rows": 50_000, "n_features": 8, "n_levels": 50, "raw": True},
        ["n_rows"],
    ),
    ("Columns, from 2,000 × 10", {"n_rows": 2000, "n_features": 10}, ["n_features"]),
    ("Columns, from 20,000 × 10", {"n_rows": 20_000, "n_features": 10}, ["n_features"]),
    ("Levels, from 20", {"n_rows": 20_000, "n_features": 4, "n_levels": 20}, ["n_levels"]),
    ("Levels, from 2,000", {"n_rows": 200_000, "n_features": 4, "n_levels": 2000}, ["n_levels"]),
    ("--by levels, from 20", {"n_rows": 600, "n_features": 1, "n_by": 20}, ["n_rows", "n_by"]),
]


def table_of(
    n_rows: int, n_features: int = 1, n_levels: int = 0, n_by: int = 0, raw: bool = False
) -> pa.Table:
    (X, y), rng = surface(n_rows, n_features), np.random.default_rng(1)
    columns = {
        f"x{place}": pa.array(column, mask=rng.random(n_rows) < 0.05 * raw)
        for place, column in enumerate(X.T)
    }
    if n_levels:
        codes = rng.integers(n_levels, size=n_rows)
        columns["kind"] = np.char.add("kind ", codes.astype(str))
        y = y + rng.normal(0, 0.3, n_levels)[codes]
    if n_by:
        columns["unit"] = np.char.add("unit ", (np.arange(n_rows) % n_by).astype(str))
    if raw:
        columns["when"] = np.datetime64("2020-01-01T00:00:00") + rng.integers(10**8, size=n_rows)
    return pa.table(columns | {"y": y})


def measured(sizes: dict[str, int], path: Path) -> tuple[float, float]:
    """Seconds and megabytes."""
    pyarrow.parquet.write_table(table_of(**sizes), path)
    flags = ["--by", "unit"] * ("n_by" in sizes)
    seconds, peak = run([sys.executable, "-c", MEASURED, "fit", path, *flags])[0].split()[-2:]
    return float(seconds), int(peak) * 1024e-6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for label, usual, grown in CASES:
            larger = usual | {name: 10 * usual[name] for name in grown}
            (quick, small), (slow, large) = (
                measured(sizes, Path(folder) / "table.parquet") for sizes in (usual, larger)
            )
            times = f"{quick:5.2f} s to {slow:5.2f} s, {slow / quick:4.1f}×"
            print(f"  {label:<52}{times};  {small:.0f} MB to {large:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
