"""The databases that SQL exports are run in."""

import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import pytest
from export import runners


@pytest.fixture(scope="session")
def postgresql():
    """A client's command for a new server, which listens only on a socket in its own folder."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    if not any(found):
        pytest.skip("PostgreSQL's server is not installed")
    programs = Path(next(filter(None, found))).resolve().parent
    # Not pytest's folder, which another user may not enter and which is long for a socket's path.
    with tempfile.TemporaryDirectory() as folder:
        # The server refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)
        run = partial(
            subprocess.run, user=user, cwd=folder, env={}, check=True, capture_output=True
        )
        run([programs / "initdb", "-D", "data", "-U", "tests", "-E", "UTF8", "--no-locale", "-N"])
        control = [programs / "pg_ctl", "-D", "data", "-l", "log", "-w"]
        run([*control, "-o", f"-h '' -k {folder} -p 5432 -F", "start"])
        try:
            yield [programs / "psql", "-h", folder, "-p", "5432", "-U", "tests", "-d", "postgres"]
        finally:
            run([*control, "-m", "immediate", "stop"])


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request):
    """A function of an expression, the columns' names, the rows and, if wanted, the types."""
    if request.param == "postgresql":
        return partial(runners.run_postgresql, request.getfixturevalue("postgresql"))
    return runners.run_duckdb if request.param == "duckdb" else runners.run_sql
