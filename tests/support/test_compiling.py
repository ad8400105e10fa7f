"""A kernel runs whatever state its cache is in."""

import os
import subprocess
import sys

import numba
import pytest

from polyridge.errors import DataError
from polyridge.support.compiling import kernel

PROGRAM = """
import numpy, sys
from polyridge.support.compiling import kernel

def add_one(values):
    values[0] += 1

if "full" in sys.argv:
    import resource, signal
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
values, compiled = numpy.zeros(1), kernel(add_one)
compiled(values), compiled(values)
print(values)
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}

    def run(*words):
        line = [sys.executable, "-B", tmp_path / "program.py", *words]
        done = subprocess.run(line, env=env, capture_output=True, text=True)
        assert done.stdout.endswith("[2.]\n"), done.stderr
        return "data loaded" in done.stdout

    return run


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_damaged_cache_is_written_anew(run, tmp_path, ending):
    run()
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(file.read_bytes()[:40])
    assert not run() and run()


@pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files")
def test_a_full_disk_means_compiling_on_each_run(run, tmp_path):
    assert not run("full")
    run()
    next(tmp_path.rglob("*.nbi")).write_bytes(b"")
    assert not run("full")


@pytest.mark.parametrize("importing", ["from .steps import STEP", "from . import steps"])
def test_a_change_in_an_imported_file_is_compiled_anew(tmp_path, importing):
    package = tmp_path / "package"
    package.mkdir()
    (package / "steps.py").write_text("from .sizes import SIZE\nSTEP = SIZE")
    (package / "main.py").write_text(
        f"from polyridge.support.compiling import kernel\n{importing}\n"
        f"print(kernel(lambda: {'STEP' if 'STEP' in importing else 'steps.STEP'})())"
    )
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}
    for size, loads in [(1, False), (1, True), (2, False)]:
        (package / "sizes.py").write_text(f"SIZE = {size}")
        line = [sys.executable, "-B", "-m", "package.main"]
        printed = subprocess.check_output(line, env=env, cwd=tmp_path, text=True)
        assert (int(printed.split()[-1]), "data loaded" in printed) == (size, loads)


def test_a_disabled_compiler_is_named(monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    with pytest.raises(DataError, match="NUMBA_DISABLE_JIT is set"):
        kernel(lambda: 1)()
