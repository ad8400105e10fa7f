"""Every `sh` and `python` block in the manual runs as written, as do the docstrings' examples."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from polyridge.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_the_commands_run(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, code in BLOCK.findall(page.read_text()):
        if "gcc " in code and not shutil.which("gcc"):
            pytest.skip("the rest of the page needs gcc")
        shell = ["bash", "-euo", "pipefail"] if language == "sh" else [sys.executable]
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
        done = subprocess.run([*shell, "-c", code], capture_output=True, **options)
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "command", ["fit", "predict", "score", "invert", "extremes", "limits", "export", "read", "demo"]
)
def test_the_reference_lists_every_flag(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    flags = set(re.findall(r"--[a-z0-9-]+", capsys.readouterr().out))
    assert flags <= set(re.findall(r"--[a-z0-9-]+", (ROOT / "docs/reference.md").read_text()))


@pytest.mark.parametrize("module", ["api.fit", "estimator", "support.wording"])
def test_docstring_examples(module):
    outcome = doctest.testmod(import_module(f"polyridge.{module}"))
    assert outcome.attempted and not outcome.failed
