"""Writes a matrix of variables x observations in each format that corr reads, with NumPy, SciPy and h5py alone.

Each writer takes the path without its extension, and returns the arguments that read the file. Variables are called
v0, v1, ... and observations s0, s1, ... wherever the format lets them be chosen.
"""

import gzip
import struct
from pathlib import Path

import h5py
import numpy as np
from scipy import io, sparse


def names(letter, count):
    return [f"{letter}{index}" for index in range(count)]


def counts_of(x):
    """Mostly zeros, with many ties and no gaps."""
    return np.nan_to_num(np.floor(np.maximum(x - np.nanmedian(x), 0) * 2)).astype(np.int32)


def write_npy(stem, x, dtype="f4", order="C"):
    np.save(f"{stem}.npy", np.array(x if "f" in dtype else counts_of(x), dtype, order=order))
    return [f"{stem}.npy"]


def write_bin(stem, x):
    Path(f"{stem}.bin").write_bytes(np.array(x.shape, "u4").tobytes() + x.astype("f4").tobytes())
    return [f"{stem}.bin"]


def table_text(x, row_names, column_names, delimiter=","):
    rows = [[name, *(f"{value:.6g}" for value in row)] for name, row in zip(row_names, x, strict=True)]
    return "".join(delimiter.join(row) + "\n" for row in [["name", *column_names], *rows])


def write_csv(stem, x):
    Path(f"{stem}.csv").write_text(table_text(x, names("v", len(x)), names("s", x.shape[1])))
    return [f"{stem}.csv", "--by", "rows"]


def write_tsv_by_columns(stem, x):
    text = table_text(x.T, names("s", x.shape[1]), names("v", len(x)), "\t")
    Path(f"{stem}.tsv.gz").write_bytes(gzip.compress(text.encode()))
    return [f"{stem}.tsv.gz", "--by", "columns"]


def write_matrix_market(stem, x):
    io.mmwrite(f"{stem}.mtx", sparse.coo_matrix(counts_of(x)), symmetry="general")
    return [f"{stem}.mtx"]


def write_tenx_folder(stem, x):
    Path(stem).mkdir()
    write_matrix_market(f"{stem}/matrix", x)
    Path(stem, "features.tsv").write_text(
        "".join(f"id{name}\t{name}\tGene Expression\n" for name in names("v", len(x)))
    )
    Path(stem, "barcodes.tsv").write_text("".join(f"{name}\n" for name in names("s", x.shape[1])))
    return [str(stem)]


def write_h5ad(stem, x, layout="csr"):
    with h5py.File(f"{stem}.h5ad", "w") as file:
        file["var/_index"] = np.array(names("v", len(x)), "S")
        file["obs/_index"] = np.array(names("s", x.shape[1]), "S")
        if layout == "dense":
            file.create_dataset("X", data=x.T.astype("f4"), chunks=True, compression="gzip")
        else:
            matrix = sparse.coo_matrix(counts_of(x).T.astype("f4")).asformat(layout)
            for part in "data", "indices", "indptr":
                file[f"X/{part}"] = getattr(matrix, part)
            file["X"].attrs.update({"encoding-type": f"{layout}_matrix", "shape": matrix.shape})
    return [f"{stem}.h5ad"]


def write_plink(stem, x):
    """A1 counts of 2, 1 and 0 are the bit pairs 00, 10 and 11, and 01 is a gap."""
    codes = np.where(np.isnan(x), 1, np.array([3, 2, 0])[np.minimum(counts_of(x), 2)])
    fours = np.pad(codes, ((0, 0), (0, -x.shape[1] % 4))).reshape(len(x), -1, 4)
    Path(f"{stem}.bed").write_bytes(b"\x6c\x1b\x01" + (fours @ [1, 4, 16, 64]).astype("u1").tobytes())
    Path(f"{stem}.bim").write_text("".join(f"1\tv{index}\t0\t{1000 * index + 1}\tA\tG\n" for index in range(len(x))))
    Path(f"{stem}.fam").write_text("".join(f"f {name} 0 0 0 -9\n" for name in names("s", x.shape[1])))
    return [f"{stem}.bed"]


def write_nifti(stem, x, extension=".nii"):
    header = bytearray(352)
    struct.pack_into("<i", header, 0, 348)
    struct.pack_into("<8h", header, 40, 4, len(x), 1, 1, x.shape[1], 1, 1, 1)
    struct.pack_into("<2h", header, 70, 16, 32)
    struct.pack_into("<9f", header, 76, *[1] * 8, len(header))
    header[344:348] = b"n+1\0"
    image = header + x.T.astype("<f4").tobytes()
    Path(f"{stem}{extension}").write_bytes(gzip.compress(image) if extension.endswith(".gz") else image)
    return [f"{stem}{extension}"]


def write_cifti(stem, x):
    rows, columns = x.shape
    xml = f"""<CIFTI Version="2"><Matrix>
      <MatrixIndicesMap AppliesToMatrixDimension="0" IndicesMapToDataType="CIFTI_INDEX_TYPE_SERIES"
        NumberOfSeriesPoints="{columns}" SeriesExponent="0" SeriesStart="0" SeriesStep="1" SeriesUnit="SECOND"/>
      <MatrixIndicesMap AppliesToMatrixDimension="1" IndicesMapToDataType="CIFTI_INDEX_TYPE_BRAIN_MODELS">
        <BrainModel IndexOffset="0" IndexCount="{rows}" ModelType="CIFTI_MODEL_TYPE_SURFACE"
          BrainStructure="CIFTI_STRUCTURE_CORTEX_LEFT" SurfaceNumberOfVertices="{rows}">
          <VertexIndices>{" ".join(map(str, range(rows)))}</VertexIndices></BrainModel>
      </MatrixIndicesMap></Matrix></CIFTI>""".encode()
    xml += bytes(-(len(xml) + 8) % 16)
    extension = struct.pack("<2i", len(xml) + 8, 32) + xml
    header = bytearray(544)
    struct.pack_into("<i8s2h8q", header, 0, 540, b"n+2\0\r\n\x1a\n", 16, 32, 6, 1, 1, 1, 1, columns, rows, 1)
    struct.pack_into("<8dq", header, 104, *[1] * 8, len(header) + len(extension))
    struct.pack_into("<i", header, 504, 3002)
    header[540] = 1
    Path(f"{stem}.dtseries.nii").write_bytes(header + extension + x.astype("<f4").tobytes())
    return [f"{stem}.dtseries.nii"]
