"""For the tests of the fields' own files."""

import os
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def correlate(command):
    """Gives the float64 matrix of a file, and its variables' names."""

    def run(path, *flags):
        command("-i", path, "--precision", "f64", "-o", "r.npy", "--labels-out", "names.txt", *flags)
        return np.load("r.npy"), Path("names.txt").read_text().splitlines()

    return run


@pytest.fixture
def refused(command):
    """Gives the one line with which a run fails. It must leave no file behind."""

    def run(path, *flags, out="refused.npy", status=1):
        before = set(os.listdir())
        said = command("-i", path, "-o", out, "-q", *flags, status=status)
        assert said.startswith("corr: error: ")
        assert said.count("\n") == 1
        assert set(os.listdir()) == before
        return said

    return run
