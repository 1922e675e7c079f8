"""Writes the files beside it, which endurance_test.cpp cannot write by hand."""

from pathlib import Path

import anndata
import nibabel as nib
import numpy as np
from nibabel.cifti2 import BrainModelAxis, SeriesAxis
from scipy import sparse

FOLDER = Path(__file__).parent
OBSERVATIONS, VARIABLES = 24, 44

counts = np.random.default_rng(0).poisson(1, (OBSERVATIONS, VARIABLES)).astype(np.float32)
cells = anndata.AnnData(sparse.csr_matrix(counts), layers={"dense": counts})
cells.write_h5ad(FOLDER / "cells.h5ad", compression="gzip")
axes = SeriesAxis(0, 0.72, OBSERVATIONS), BrainModelAxis.from_surface(np.arange(VARIABLES), VARIABLES, "CortexLeft")
nib.save(nib.Cifti2Image(counts, axes), FOLDER / "rest.dtseries.nii")
