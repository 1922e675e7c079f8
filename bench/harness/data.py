"""Seeded test matrices, made on all cores."""

import os
import shutil
import tempfile
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, int]
HEADER_BYTES = 8
CELLS_PER_TASK = 1 << 21


class Skipped(Exception):
    """This machine cannot run the case."""


@dataclass(frozen=True)
class Recipe:
    shape: Shape
    dtype: str = "float32"
    """With int8, the values are independent counts of 0, 1 or 2."""
    groups: int = 16
    """Two rows of one group have r near 0.5. With 0, all rows are independent."""
    missing: float = 0.0
    gap_every: int = 1
    """Only one row in this many has missing cells."""
    kind: Literal["gaussian", "heavy tails", "prices", "near ties"] = "gaussian"
    """Heavy tails are log-normal. Prices are geometric random walks, each listed for one stretch of the time.
    With near ties, all pairs of a group have r within 1e-4 of each other."""

    def __str__(self) -> str:
        unusual = [word for word in (self.dtype, self.kind) if word not in ("float32", "gaussian")]
        return ", ".join([f"{self.shape[0]:,} x {self.shape[1]:,}", *unusual])


def _turn_into_prices(returns: Array, random: np.random.Generator) -> None:
    """Every listing covers the middle tenth, so that each pair has a correlation."""
    np.exp(0.01 * returns.cumsum(axis=1), out=returns)
    time = np.linspace(0, 1, returns.shape[1])
    listed, delisted = random.uniform([0, 0.55], [0.45, 1], (len(returns), 2)).T
    returns[(time < listed[:, None]) | (time > delisted[:, None])] = np.nan


def generate(recipe: Recipe, seed: int = 1) -> Array:
    rows, columns = recipe.shape
    x = np.empty(recipe.shape, recipe.dtype)
    counts = recipe.dtype == "int8"
    grouped = recipe.groups and not counts
    factors = generate(Recipe((recipe.groups, columns), recipe.dtype, groups=0), seed + 1) if grouped else None
    step = max(1, CELLS_PER_TASK // columns)

    def fill(first: int) -> None:
        random = np.random.default_rng([seed, first])
        part = x[first : first + step]
        if counts:
            part[:] = random.integers(3, size=part.shape, dtype=np.int8)
            return
        random.standard_normal(out=part, dtype=x.dtype)
        if recipe.kind == "near ties":
            part *= 0.01
        if factors is not None:
            part += factors[random.integers(recipe.groups, size=len(part))]
        if recipe.kind == "heavy tails":
            np.exp(part, out=part)
        if recipe.kind == "prices":
            _turn_into_prices(part, random)
        if recipe.missing:
            gappy = part[-first % recipe.gap_every :: recipe.gap_every]
            gappy[random.random(gappy.shape) < recipe.missing] = np.nan

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(fill, range(0, rows, step)))
    return x


def require_space(folder: Path, size: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < size * 1.05:
        raise Skipped(f"needs {size / 1e9:.1f} GB in {folder}, which has {free / 1e9:.1f} GB free; see --scratch")


def map_bin(path: Path) -> Array:
    rows, columns = np.fromfile(path, np.uint32, count=2).tolist()
    return np.memmap(path, np.float32, "r", HEADER_BYTES, (rows, columns))


class Dataset:
    """A matrix in memory and, once asked for, in a .bin file that lasts as long as this object."""

    def __init__(self, recipe: Recipe, folder: Path) -> None:
        self.x = generate(recipe)
        self._folder = folder

    @cached_property
    def path(self) -> Path:
        require_space(self._folder, self.x.nbytes)
        with tempfile.NamedTemporaryFile(suffix=".bin", dir=self._folder, delete=False) as file:
            weakref.finalize(self, Path(file.name).unlink, missing_ok=True)
            file.write(np.array(self.x.shape, np.uint32).data)
            file.write(self.x.data)
        return Path(file.name)
