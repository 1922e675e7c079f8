"""Seeded genotypes and single-cell counts, made on all cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from harness import peers
from harness.data import Array, Shape
from harness.reference import Sample, correlate, sample_rows

FILLED_ONE_IN = 20
# The value of each of PLINK's two-bit codes.
PLINK_VALUES = np.array([2, np.nan, 1, 0])
SHIFTS = np.arange(0, 8, 2, dtype=np.uint8)


def _in_parts(count: int, step: int, fill: Callable[[slice, np.random.Generator], None]) -> None:
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda at: fill(slice(at, at + step), np.random.default_rng(at)), range(0, count, step)))


def unlinked_genotypes(shape: Shape) -> Array:
    """The lines of a .bed file, with four genotypes to a byte."""
    packed = np.empty((shape[0], -(-shape[1] // 4)), np.uint8)

    def fill(part: slice, random: np.random.Generator) -> None:
        cells = packed[part].reshape(-1)
        cells[:] = random.bit_generator.random_raw(len(cells) // 8 + 1).view(np.uint8)[: len(cells)]
        # Turns the code for a gap, 01, into 11.
        cells |= (cells & 0x55) << 1

    _in_parts(len(packed), 16, fill)
    return packed


def linked_genotypes(shape: Shape) -> Array:
    """The same, where a chromosome mostly has the allele that it had at the variant before, so LD fades."""
    variants, samples = shape
    packed = np.empty((variants, -(-samples // 4)), np.uint8)

    def fill(part: slice, random: np.random.Generator) -> None:
        alleles = random.integers(256, size=packed.shape[1], dtype=np.uint8)
        flips = random.integers(256, size=(6, *packed[part].shape), dtype=np.uint8)
        # Each bit is an allele, and one in 64 flips.
        bits = alleles ^ np.bitwise_xor.accumulate(np.bitwise_and.reduce(flips), axis=0)
        first, second = bits & 0x55, bits >> 1 & 0x55
        packed[part] = first & second | (first | second) << 1

    _in_parts(variants, 1024, fill)
    return packed


def leave_uncalled(packed: Array, share: float) -> None:
    def fill(part: slice, random: np.random.Generator) -> None:
        cells = packed[part].reshape(-1)
        for shift in SHIFTS:
            gaps = random.integers(len(cells), size=round(share * len(cells)))
            cells[gaps] = cells[gaps] & ~(3 << shift) | 1 << shift

    _in_parts(len(packed), 1 + (1 << 21) // packed.shape[1], fill)


def write_plink(path: Path, packed: Array, samples: int, bases_apart: int) -> None:
    with path.open("wb") as file:
        file.write(b"\x6c\x1b\x01")
        file.write(packed.data)
    variants = (f"1\trs{i}\t0\t{1 + i * bases_apart}\tA\tG\n" for i in range(len(packed)))
    path.with_suffix(".bim").write_text("".join(variants))
    path.with_suffix(".fam").write_text("".join(f"f{i} s{i} 0 0 0 -9\n" for i in range(samples)))


def unpack(packed: Array, samples: int) -> Array:
    return np.asarray(PLINK_VALUES[(packed[:, :, None] >> SHIFTS & 3).reshape(len(packed), -1)[:, :samples]])


def sample_of_genotypes(packed: Array, samples: int) -> Sample:
    rows = sample_rows(packed, 12)
    return Sample(rows, correlate(unpack(packed[rows], samples), "pearson"))


def counts(shape: Shape) -> tuple[Any, Sample]:
    """Cells x genes in CSR, for a shape of genes x cells. A cell has a count for one gene in each FILLED_ONE_IN."""
    genes, cells = shape
    runs = genes // FILLED_ONE_IN
    indices, values = np.empty((cells, runs), np.int32), np.empty((cells, runs), np.float32)

    def fill(part: slice, random: np.random.Generator) -> None:
        size = indices[part].shape
        indices[part] = random.integers(FILLED_ONE_IN, size=size, dtype=np.uint8)
        indices[part] += FILLED_ONE_IN * np.arange(runs, dtype=np.int32)
        values[part] = random.integers(1, 9, size=size, dtype=np.uint8)

    _in_parts(cells, 2048, fill)
    rows = np.linspace(0, runs * FILLED_ONE_IN - 1, 16).round().astype(np.int64)
    dense = np.where(indices[:, rows // FILLED_ONE_IN] == rows, values[:, rows // FILLED_ONE_IN], 0).T
    starts = np.arange(cells + 1) * runs
    matrix = peers.library("scipy.sparse").csr_matrix((values.ravel(), indices.ravel(), starts), (cells, genes))
    return matrix, Sample(rows, correlate(dense.astype(np.float64), "pearson"))
