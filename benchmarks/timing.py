"""Time rivals in turns, so that a drift in the machine's speed touches both."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np


def surface(n_rows: int, n_features: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """A smooth function of uniform features, with noise of deviation 0.2."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n_rows, n_features))
    return X, np.sin(4 * X[:, 0]) + X[:, -1] * X.mean(axis=1) + 0.2 * rng.normal(size=n_rows)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def one_round(timers: Sequence[Callable[[], float]], rest: float) -> list[float]:
    """The seconds that each timer reports."""
    times = []
    for timer in timers:
        # BLAS's threads spin for a while after their work, which the next rival would pay for.
        time.sleep(rest)
        times.append(timer())
    return times


def race(rivals: Sequence[Callable[[], object]], rounds: int, rest: float = 0.15) -> list[float]:
    """Each rival's median time, after a round to warm up."""
    timers = [partial(seconds, rival) for rival in rivals]
    times = [one_round(timers, rest) for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def run(command: Sequence[object], env: Mapping[str, str] | None = None) -> tuple[str, str]:
    """The command's standard output and error."""
    line, env = [str(word) for word in command], os.environ | dict(env or {})
    done = subprocess.run(line, capture_output=True, text=True, env=env, check=True)
    return done.stdout, done.stderr


def show(label: str, ours: float, theirs: float, goal: str = "") -> None:
    ratio = f"{theirs / ours:.1f}× faster" if theirs > ours else f"{ours / theirs:.2f}× the time"
    print(f"  {label:<52}{ours:9.4f} s {theirs:9.4f} s  {ratio:>15}  {goal}", flush=True)
