"""For the tests that drive the built command."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def build_folder():
    return Path(os.environ.get("CORR_BUILD", ROOT / "build")).resolve()


@pytest.fixture
def command(build_folder, tmp_path, monkeypatch):
    """Runs corr in a fresh folder, checks its exit status, and returns what it said on standard error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        done = subprocess.run(
            [build_folder / "corr", *map(str, arguments)], capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done.stderr

    return run
