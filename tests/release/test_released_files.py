"""The files in v0.1/ were written by that release. Later ones read them whole, and write the same layouts."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

FILES = Path(__file__).parent / "v0.1"
SAMPLE = np.load(FILES / "sample.npy")
EDGES = ("-i", FILES / "sample.csv", "--top-k", 2, "--fdr", 1)


@pytest.mark.parametrize(
    "name", ["sample.bin", "sample.npy", "sample.csv", "r.bin", "r64.bin", "r.npy", "r.csv", "r.tsv.gz"]
)
def test_a_released_matrix_is_read_whole(command, name):
    command("-i", FILES / name, "-o", "again.npy")
    values = SAMPLE if name.startswith("sample") else np.corrcoef(SAMPLE)
    np.testing.assert_allclose(np.load("again.npy"), np.corrcoef(values), atol=5e-5)


@pytest.mark.parametrize("name", ["sample.bin", "sample.npy", "sample.csv"])
def test_generate_writes_the_same_bytes(command, name):
    command("generate", "--shape", "5x12", "--seed", 7, "-o", name)
    assert Path(name).read_bytes() == (FILES / name).read_bytes()


def load(path):
    if path.suffix == ".npy":
        return pd.DataFrame(np.load(path))
    if path.suffix == ".bin":
        return pd.DataFrame(np.fromfile(path, "<f4", offset=8).reshape(np.fromfile(path, "<u4", 2)))
    return pd.read_csv(path, sep="," if path.suffix == ".csv" else "\t")


@pytest.mark.parametrize(
    "flags",
    [
        *(("-i", FILES / "sample.csv", "-o", name) for name in ("r.bin", "r.npy", "r.csv", "r.tsv.gz")),
        ("-i", FILES / "sample.csv", "--upper", "-o", "upper.npy"),
        ("-i", FILES / "sample.csv", "--counts", "n.npy"),
        ("-i", FILES / "sample.csv", "--p-values", "p.npy"),
        (*EDGES, "-o", "edges.npy"),
        (*EDGES, "-o", "edges.tsv"),
    ],
    ids=lambda flags: flags[-1],
)
def test_a_result_keeps_its_layout(command, flags):
    command(*flags)
    pd.testing.assert_frame_equal(load(Path(flags[-1])), load(FILES / flags[-1]), atol=5e-5)


def test_the_report_and_the_labels_keep_their_layout(command):
    command(*EDGES, "-o", "edges.tsv", "--labels-out", "labels.txt", "--validate", "--report", "report.json")
    assert Path("labels.txt").read_text() == (FILES / "labels.txt").read_text()
    now, then = (json.loads((folder / "report.json").read_text()) for folder in (Path(), FILES))
    assert {key: type(now[key]) for key in then} == {key: type(value) for key, value in then.items()}
    for key in ("phases", "amounts", "validation"):
        assert now[key].keys() >= then[key].keys()
