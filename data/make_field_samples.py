"""Writes the files that docs/recipes.md reads, as each field's own tools save them. All values are simulated.

    python3 data/make_field_samples.py FOLDER

It needs pandas, SciPy, anndata and nibabel.
"""

import gzip
import shutil
import sys
from pathlib import Path

import anndata
import nibabel
import numpy as np
import pandas as pd
from make_samples import BRAIN_NETWORKS, GENE_MODULES, HERE, grouped_rows
from scipy import io, sparse

MODULE_GENES = [gene for genes in GENE_MODULES.values() for gene in genes.split()]


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)]


def write_bulk_counts(rng: np.random.Generator, folder: Path) -> None:
    """featureCounts' table of 1,200 genes in 80 samples. Half the genes are in six modules, and a batch shifts all."""
    samples, genes = numbered("sample", 80), numbered("gene", 1200)
    batch = rng.integers(2, size=len(samples))
    modules = np.repeat(rng.standard_normal((6, len(samples))), [200, 140, 100, 70, 50, 40], axis=0)
    levels = 0.6 * rng.standard_normal((len(genes), len(samples))) + rng.normal(0, 0.5, (len(genes), 1)) * batch
    levels[: len(modules)] += rng.gamma(4, 0.15, (len(modules), 1)) * modules
    depth = rng.uniform(0.5, 2, len(samples))
    counts = rng.poisson(depth * 2 ** (rng.uniform(3, 10, (len(genes), 1)) + rng.permutation(levels)))
    starts = 10_000 * np.arange(1, len(genes) + 1)
    places = {"Geneid": genes, "Chr": "chr1", "Start": starts, "End": starts + 1999, "Strand": "+", "Length": 2000}
    table = pd.DataFrame(places).join(pd.DataFrame(counts, columns=samples))
    (folder / "counts.txt").write_text("# Program:featureCounts v2.0.6\n" + table.to_csv(sep="\t", index=False))
    covariates = {"sample": samples, "batch": np.array(["A", "B"])[batch], "age": rng.integers(30, 80, len(samples))}
    pd.DataFrame(covariates).to_csv(folder / "samples.tsv", sep="\t", index=False)


def write_cells(rng: np.random.Generator, folder: Path) -> None:
    """400 genes in 600 cells, as Cell Ranger's folder and as .h5ad."""
    genes, cells = MODULE_GENES + numbered("gene", 400 - len(MODULE_GENES)), numbered("cell", 600)
    sizes = [len(names.split()) for names in GENE_MODULES.values()]
    levels = rng.normal(rng.uniform(-7, 1, (len(genes), 1)), 0.3, (len(genes), len(cells)))
    levels[: len(MODULE_GENES)] = grouped_rows(rng, rng.standard_normal((len(sizes), len(cells))), sizes)
    counts = sparse.csc_matrix(rng.poisson(rng.uniform(0.5, 2, len(cells)) * np.exp(levels)))
    tenx = folder / "filtered_feature_bc_matrix"
    tenx.mkdir(exist_ok=True)
    with gzip.open(tenx / "matrix.mtx.gz", "wb", compresslevel=1) as file:
        io.mmwrite(file, counts)
    features = pd.DataFrame({"id": numbered("ENSG", len(genes)), "symbol": genes, "type": "Gene Expression"})
    features.to_csv(tenx / "features.tsv.gz", sep="\t", header=False, index=False)
    pd.Series(cells).to_csv(tenx / "barcodes.tsv.gz", header=False, index=False)
    values = counts.T.astype(np.float32)
    names = {"obs": pd.DataFrame(index=cells), "var": pd.DataFrame(index=genes)}
    anndata.AnnData(values, layers={"counts": values}, **names).write_h5ad(folder / "counts.h5ad")


def write_image(rng: np.random.Generator, folder: Path) -> None:
    """120 volumes of a ball with four networks, with a drift and the motion that confounds.tsv records."""
    grid, volumes = np.indices((12, 12, 10)), 120
    mask = ((grid - np.reshape([5.5, 5.5, 4.5], (3, 1, 1, 1))) ** 2).sum(axis=0) < 25
    network = 2 * (grid[0] > 3) + (grid[1] > 5)
    motion = rng.normal(0, 0.02, (6, volumes)).cumsum(axis=1)
    signal = rng.standard_normal((4, volumes))[network] + 1.5 * rng.standard_normal((*mask.shape, volumes))
    bold = mask[..., None] * (1000 + np.linspace(0, 8, volumes) + 10 * motion.sum(axis=0) + signal)
    affine = np.diag([3.0, 3, 3, 1])
    nibabel.Nifti1Image(bold.astype(np.float32), affine).to_filename(folder / "bold.nii.gz")
    nibabel.Nifti1Image(mask.astype(np.uint8), affine).to_filename(folder / "mask.nii.gz")
    confounds = pd.DataFrame(motion.T, columns=[f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"])
    confounds["framewise_displacement"] = confounds.diff().abs().sum(axis=1, skipna=False)
    confounds.to_csv(folder / "confounds.tsv", sep="\t", index=False, na_rep="n/a")


def write_parcels(rng: np.random.Generator, folder: Path) -> None:
    """Three subjects' time series of 26 parcels, as CIFTI."""
    networks = [[f"{side}_{area}" for area in areas.split() for side in "LR"] for areas in BRAIN_NETWORKS]
    names = [name for network in networks for name in network]
    parcels = nibabel.cifti2.ParcelsAxis.from_brain_models(
        [
            (name, nibabel.cifti2.BrainModelAxis.from_surface([vertex], len(names), "cortex_left"))
            for vertex, name in enumerate(names)
        ]
    )
    for subject, volumes in enumerate([150, 180, 160], start=1):
        series = grouped_rows(rng, rng.standard_normal((len(networks), volumes)), [*map(len, networks)])
        image = nibabel.Cifti2Image(series.T.astype(np.float32), (nibabel.cifti2.SeriesAxis(0, 2, volumes), parcels))
        image.nifti_header.set_intent("ConnParcelSries")
        image.to_filename(folder / f"sub-{subject:02}.ptseries.nii")


def write_genetics(rng: np.random.Generator, folder: Path) -> None:
    """500 variants of 200 people as PLINK's three files, and 30 genes of which the first two have an eQTL."""
    people, variants, genes = numbered("person", 200), numbered("rs", 500), numbered("gene", 30)
    liability = rng.standard_normal((len(variants), len(people), 2))
    for variant in range(1, len(variants)):
        liability[variant] = 0.97 * liability[variant - 1] + np.sqrt(1 - 0.97**2) * liability[variant]
    copies = (liability > rng.uniform(0, 1.3, (len(variants), 1, 1))).sum(axis=2)
    codes = np.where(rng.random(copies.shape) < 0.005, 0b01, np.array([0b11, 0b10, 0b00])[copies])
    packed = (codes.reshape(len(variants), -1, 4) << [0, 2, 4, 6]).sum(axis=2).astype(np.uint8)
    (folder / "genotypes.bed").write_bytes(b"\x6c\x1b\x01" + packed.tobytes())
    places = "".join(f"1\t{name}\t0\t{5000 * number}\tA\tG\n" for number, name in enumerate(variants, start=1))
    (folder / "genotypes.bim").write_text(places)
    (folder / "genotypes.fam").write_text("".join(f"{name} {name} 0 0 0 -9\n" for name in people))

    covariates = pd.DataFrame(rng.standard_normal((len(people), 3)), people, ["PC1", "PC2", "PC3"])
    expression = (
        rng.standard_normal((len(genes), len(people))) + rng.normal(0, 0.5, (len(genes), 3)) @ covariates.T.values
    )
    expression[:2] += copies[[99, 349]]
    pd.DataFrame(expression, genes, people).to_csv(folder / "expression.tsv", sep="\t", float_format="%.4f")
    covariates.to_csv(folder / "covariates.tsv", sep="\t", float_format="%.4f")


def write_features(rng: np.random.Generator, folder: Path) -> None:
    """A table in which three columns repeat others, and embeddings of which three are near-copies."""
    table = pd.DataFrame(rng.standard_normal((300, 6)), columns=["height", "income", "age", "speed", "load", "noise"])
    for copy, original, scale in ("height_inches", "height", 0.4), ("tax", "income", 0.3), ("born", "age", -1):
        table[copy] = scale * (table[original] + 0.05 * rng.standard_normal(len(table)))
    table.to_csv(folder / "features.csv", index=False, float_format="%.4f")
    embeddings = rng.standard_normal((2000, 64)).astype(np.float32)
    embeddings[[700, 1500, 1999]] = embeddings[[3, 42, 42]] + rng.normal(0, 0.05, (3, 64))
    np.save(folder / "embeddings.npy", embeddings)


def write_all(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(HERE / "prices.csv", folder)
    writers = [write_bulk_counts, write_cells, write_image, write_parcels, write_genetics, write_features]
    for seed, write in enumerate(writers):
        write(np.random.default_rng(seed), folder)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_all(Path(sys.argv[1]))
