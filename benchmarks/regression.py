"""The time of this install over that of another, such as the last release. Use an idle machine.

    python benchmarks/regression.py OTHER_PYTHON [--only WORD]

OTHER_PYTHON is the interpreter of an environment with the other polyridge. Install both with pip
and without -e, so that both start from bytecode. The work is what every release can do: a search to
a given degree without the nested score, and the command. The two take turns, and a figure is the
median of the turns' ratios. A process can be lucky in where its memory lies, so the searches are
spread over several pairs of processes.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from timing import one_round, run, seconds, surface

import polyridge

Turns = Iterator[list[float]]
PAIRS = 6


def serve(n_rows: int, n_features: int, degree: int) -> None:
    """Time one search for each line of input."""
    warnings.simplefilter("ignore")
    search = partial(polyridge.fit, *surface(n_rows, n_features), max_degree=degree, nested=False)
    for _ in sys.stdin:
        print(seconds(search), flush=True)


def in_turns(rivals: Sequence[Callable[[], float]], rounds: int, rest: float) -> Turns:
    """Each round's times, after two rounds to warm up. The rivals go first by turns."""
    for turn in range(-2, rounds):
        step = (-1) ** abs(turn)
        times = one_round(rivals[::step], rest)
        if turn >= 0:
            yield times[::step]


def ask(server: subprocess.Popen[str]) -> float:
    print(file=server.stdin, flush=True)
    return float(server.stdout.readline())


def searches(shape: Sequence[int], rounds: int, rest: float, pythons: Sequence[str]) -> Turns:
    code = f"import regression; regression.serve(*{shape})"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    start = partial(subprocess.Popen, cwd=Path(__file__).parent, **pipes)
    for _ in range(PAIRS):
        with ExitStack() as stack:
            servers = [stack.enter_context(start([python, "-c", code])) for python in pythons]
            yield from in_turns([partial(ask, server) for server in servers], rounds, rest)


def commands(
    shape: Sequence[int],
    rounds: int,
    first: bool,
    pythons: Sequence[str],
    flags: Sequence[str] = (),
) -> Turns:
    """With `first`, each run is the first ever: it finds no compiled kernels."""
    with tempfile.TemporaryDirectory() as folder:
        X, y = surface(*shape)
        columns = {f"x{place}": column for place, column in enumerate(X.T)} | {"y": y}
        pyarrow.csv.write_csv(pa.table(columns), path := Path(folder, "table.csv"))

        def fit(python: str) -> float:
            env = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)} if first else {}
            return seconds(partial(run, [python, "-m", "polyridge", "fit", path, *flags], env))

        yield from in_turns([partial(fit, python) for python in pythons], rounds, rest=0)


WORK = {
    "search, 100 × 1": partial(searches, (100, 1, 12), 100, 0),
    "search, 1,000,000 × 1": partial(searches, (1_000_000, 1, 12), 10, 0.15),
    "search, 8,000,000 × 1": partial(searches, (8_000_000, 1, 12), 4, 0.15),
    "search, 200,000 × 8": partial(searches, (200_000, 8, 4), 6, 0.15),
    "command, 100 rows": partial(commands, (100, 1), 40, False),
    "command, 10,000,000 rows": partial(commands, (10_000_000, 1), 20, False),
    "first run, 20,000 × 1": partial(commands, (20_000, 1), 6, True),
    "first run, 20,000 × 8": partial(commands, (20_000, 8), 6, True),
    "first run, 20,000 × 8, degree 4": partial(
        commands, (20_000, 8), 6, True, flags=["--max-degree=4"]
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other_python", type=Path)
    parser.add_argument("--only", default="", help="; ".join(WORK))
    arguments = parser.parse_args()
    pythons = sys.executable, str(arguments.other_python.absolute())
    print("Median seconds of this install and of the other, then the ratio with its quartiles.")
    for label, turns in WORK.items():
        if arguments.only in label:
            ours, theirs = np.transpose(list(turns(pythons)))
            low, ratio, high = np.quantile(ours / theirs, [0.25, 0.5, 0.75])
            medians = f"{np.median(ours):9.4f} s{np.median(theirs):9.4f} s"
            print(f"  {label:<32}{medians}{ratio:7.2f} ({low:.2f} to {high:.2f})", flush=True)


if __name__ == "__main__":
    main()
