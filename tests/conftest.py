import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from ccost.cli.app import run

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.register_profile("long", deadline=None, database=None, max_examples=5000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in an empty folder, at 80 columns, with none of the caller's settings."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("CCOST_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def ccost(capfd):
    """Run the real command line: `ccost("report", "--by", "step")`."""

    def command(*arguments):
        capfd.readouterr()
        code = run([str(argument) for argument in arguments])
        result = Run(code, *capfd.readouterr())
        assert "Traceback" not in result.err, result.err
        return result

    return command


@pytest.fixture
def samples():
    """Public sample files, which lie outside the project."""
    folder = Path(__file__).parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("the public sample files are not here")
    return folder


@pytest.fixture
def spend(ccost):
    """`spend()` is the ledger's total; `spend("step", "calls")` is one figure for each step."""

    def figures(by=None, figure="total_usd"):
        report = ccost("report", "--by", by or "model", "--format", "json").json
        return {row[by]: row[figure] for row in report["rows"]} if by else report["total"]

    return figures
