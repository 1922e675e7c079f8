"""Writes starting inputs for the fuzz targets of the fields' files into FOLDER/image, /market and /plink."""

import gzip
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel import cifti2

MATRICES = [
    "coordinate integer general\n% made by hand\n3 4 3\n1 1 5\n3 1 16777217\n2 4 1\n",
    "coordinate real general\r\n2 2 4\r\n2 2 1.5D+00\r\n1 1 +.5\r\n2 2 nan\r\n1 2 1e-400",
    "coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n",
    "coordinate real skew-symmetric\n3 3 2\n2 1 0.1\n\n3 2 -inf\n",
    "array real general\n2 2\n1\n2\n0\n4e3\n",
    "array integer symmetric\n2 2\n1\n2\n3\n",
    "array real skew-symmetric\n3 3\n1\n2\n3\n",
]


def images() -> list[bytes]:
    seeds = []
    for number, dtype in enumerate(["u1", ">i2", "<f4", ">f8", "<i8"]):
        kind = nib.Nifti2Image if number % 3 == 2 else nib.Nifti1Image
        for shape in [(2, 3, 2, 3), (2, 3, 2)]:
            values = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
            image = kind(values, np.eye(4), kind.header_class(endianness=">" if ">" in dtype else "<"), dtype=dtype)
            image.header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"x"))
            image.set_qform(np.eye(4), number % 2)
            image.set_sform(np.eye(4), 1 - number % 2)
            seeds.append(image.to_bytes())

    surface = cifti2.BrainModelAxis.from_surface([0, 2, 5], 6, "CortexLeft")
    voxels = cifti2.BrainModelAxis.from_mask(np.ones((1, 2, 1)), "ThalamusLeft", np.eye(4))
    parcels = cifti2.ParcelsAxis.from_brain_models([("a", surface), ("b", voxels)])
    series, maps = cifti2.SeriesAxis(0, 1, 3), cifti2.ScalarAxis(["x", "y"])
    for axes in [(series, surface + voxels), (maps, voxels), (series, parcels), (surface, series), (surface, surface)]:
        lengths = [len(axis) for axis in axes]
        image = nib.Cifti2Image(np.ones(lengths, "f4"), axes)
        seeds += [image.to_bytes(), image.header.to_xml() + bytes(length - 1 for length in lengths)]
    return [*seeds, *(gzip.compress(seeds[index]) for index in (0, 1, 10))]


def genotypes() -> list[bytes]:
    variants = b"1\trs1\t0\t100\tA\tG\nX . 1e+05 C T\n1 rs3 0.5 -5 A C\n"
    return [
        b"|".join([region, b"f i 0 0 1 -9\n" * samples, variants, b"\x6c\x1b\x01" + b"\xe4\x1b\xaf" * -(-samples // 4)])
        for region in (b"", b"chr1:1-1,000", b"23")
        for samples in (1, 6, 33)
    ]


def main(folder: Path) -> None:
    matrices = [f"%%MatrixMarket matrix {text}".encode() for text in MATRICES]
    matrices.append(gzip.compress(matrices[0]))
    for name, seeds in {"image": images(), "market": matrices, "plink": genotypes()}.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (folder / name / f"seed{number}").write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
