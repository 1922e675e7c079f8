"""The sciences' own containers: xarray, sparse matrices, AnnData and nibabel's images."""

import os
import shutil
import sys
import tempfile
import weakref
from typing import Any

import numpy as np

from corr._variables import Reading, Variables, read_array
from corr.errors import InputError, UsageError


class TemporaryFile:
    """A path whose file goes when this object does."""

    def __init__(self, name: str) -> None:
        folder = tempfile.mkdtemp(prefix="corr-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.path = os.path.join(folder, name)


def read_xarray(array: Any, reading: Reading) -> Variables:
    dim, by = reading.get("dim"), reading.by()
    if dim is not None:
        if dim not in array.dims:
            raise UsageError(f"dim is {dim!r}, but the dimensions of {reading.name} are {array.dims}")
        others = [other for other in array.dims if other != dim]
        array = (array.stack(variable=others) if len(others) > 1 else array).transpose(..., dim)
    elif by == "columns" and array.ndim > 1:
        array = array.transpose(..., array.dims[-1], array.dims[-2])
    variables = read_array(array.data, reading.name, None)
    variables.family, variables.joins = "xarray", dim is not None
    variables.observations = array.indexes.get(array.dims[-1])
    if array.ndim > 2:
        variables.members = array.get_index(array.dims[0]).rename(array.dims[0])
    if array.ndim > 1:
        labels = array.get_index(array.dims[-2])
        variables.labels = labels.rename(array.dims[-2]) if labels.nlevels == 1 else labels
    elif array.name is not None:
        variables.labels = [array.name]
    return variables


def read_image(image: Any, name: str) -> Variables:
    """The library has the rules for voxels, masks and geometry, so an image reaches it as a file."""
    nibabel = sys.modules["nibabel"]
    path = image.get_filename()
    is_cifti = isinstance(image, nibabel.Cifti2Image)
    if path is not None and path.lower().endswith((".nii", ".nii.gz")) and _is_as_stored(image, path):
        return Variables(os.fspath(path))

    values = image.get_fdata() if image.in_memory and nibabel.is_proxy(image.dataobj) else np.asanyarray(image.dataobj)
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name} is an image of {values.dtype}, but must hold real numbers")
    if values.dtype in (np.bool_, np.float16):
        values = values.astype(np.float32)
    # Without the values' own type, nibabel would round them to the type in the header.
    if is_cifti:
        copy = nibabel.Cifti2Image(values, image.header, image.nifti_header, dtype=values.dtype)
        kinds = {"SeriesAxis": "tseries", "ScalarAxis": "scalar"}
        dense = type(image.header.get_axis(1)).__name__ == "BrainModelAxis"
        name += f".{'d' if dense else 'p'}{kinds.get(type(image.header.get_axis(0)).__name__, 'scalar')}"
    else:
        kind = (
            nibabel.Nifti2Image
            if isinstance(image, nibabel.Nifti2Pair) or max(values.shape) >= 2**15
            else nibabel.Nifti1Image
        )
        copy = kind(values, image.affine, image.header if isinstance(image, kind) else None, dtype=values.dtype)
    file = TemporaryFile(name + ".nii")
    copy.to_filename(file.path)
    return Variables(file.path, owner=file)


def _is_as_stored(image: Any, path: str) -> bool:
    if image.in_memory or getattr(image.dataobj, "file_like", None) != path:
        return False
    stored = sys.modules["nibabel"].load(path)
    return not hasattr(image, "affine") or np.array_equal(image.affine, stored.affine)
