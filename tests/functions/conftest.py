import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session", params=["cpu", "gpu"])
def device(request, build_folder, tmp_path_factory):
    if request.param == "gpu" and not os.environ.get("CORR_REQUIRE_GPU"):
        probe = [build_folder / "corr", "-i", "-", "-o", "-", "--device", "gpu"]
        if subprocess.run(probe, input=b"1,2,3\n2,1,3\n", capture_output=True, check=False).returncode != 0:
            pytest.skip("no GPU")
    return request.param


class Runs:
    """Runs the command on an array, with the validator, and keeps what it said and reported."""

    def __init__(self, command, device):
        self._command, self._device = command, device

    def __call__(self, x, *flags, validate=("--validate", "full")):
        np.save("x.npy", x)
        files = ["-i", "x.npy", "-o", "out.npy", "--report", "report.json"]
        self.said = self._command(*files, "--device", self._device, *flags, *validate)
        self.report = json.loads(Path("report.json").read_text())
        return np.load("out.npy")

    def refusal(self, x, *flags, status=2):
        np.save("x.npy", x)
        said = self._command("-i", "x.npy", "-o", "refused.npy", "-q", "--device", self._device, *flags, status=status)
        assert not Path("refused.npy").exists()
        return said


@pytest.fixture
def result(command, device):
    return Runs(command, device)
