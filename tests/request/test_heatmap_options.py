from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread


def similar_samples(count):
    """Two interleaved groups, with every r above 0.9."""
    rng = np.random.default_rng(0)
    signal = 6 * rng.normal(size=80) + rng.normal(size=(2, 80))
    values = signal[np.arange(count) % 2] + 0.3 * rng.normal(size=(count, 80))
    return pd.DataFrame(values).add_prefix("g").rename("s{}".format)


def blue_share(path):
    pixels = imread(path)
    return np.mean(pixels[..., 2] > pixels[..., 0] + 0.15)


@pytest.mark.parametrize("count", [40, 1100])
def test_a_range_spreads_the_colours_and_leaves_the_order(command, count):
    similar_samples(count).to_csv("x.csv")
    command("-i", "x.csv", "--heatmap", "plain.png", "--order-out", "plain.txt")
    assert blue_share("plain.png") < 0.02
    for ends in ("auto", "0.96,1"):
        command("-i", "x.csv", "--heatmap", "r.png", "--heatmap-range", ends, "--order-out", "order.txt")
        assert blue_share("r.png") > 0.15
        assert Path("order.txt").read_text() == Path("plain.txt").read_text()
    order = np.array([int(name[1:]) for name in Path("order.txt").read_text().split()])
    assert sorted(order) == list(range(count))
    assert np.count_nonzero(np.diff(order % 2)) == 1


@pytest.mark.parametrize("ends", ["1,0", "0.5", "a,b"])
def test_a_bad_range_is_refused(command, ends):
    assert "--heatmap-range" in command("-i", "x.csv", "--heatmap", "r.png", "--heatmap-range", ends, status=2)


def test_a_long_title_fits_above_a_small_matrix(command):
    similar_samples(6).to_csv("x.csv")
    command("-i", "x.csv", "--heatmap", "r.png", "--shrink", 0.1, "--tom", "--distance")
    assert (imread("r.png")[:, -20:] == 1).all()
