"""The keywords' types, for editors and type checkers. A test keeps them in step with the library's table of options."""

import os
from collections.abc import Iterable
from typing import Any, Literal, TypedDict

Path = str | os.PathLike[str]
# Names or indices, truth values that pick them, a LIST as the command takes it, or the path of a file of names.
Names = Iterable[Any] | int | os.PathLike[str]

By = Literal["rows", "columns", "genes", "cells"]
Method = Literal["pearson", "spearman", "kendall", "bicor", "cosine", "covariance"]
Precision = Literal["f32", "f64"]
Normalization = Literal["cpm", "median", "clr", "none"] | float
Transform = Literal["log2p1", "diff", "returns", "log-returns", "none"]
Mean = Literal["fisher-z", "r"]
Summary = Literal["degree", "strength", "mean", "mean-z", "rms"]


class ReadKeywords(TypedDict, total=False):
    """How to read an input, and with what resources."""

    format: str | None
    by: By | None
    shape: tuple[int, int] | str | None
    dtype: Precision | None
    skip_bytes: int | None
    header: bool | None
    row_labels: bool | str | int | None
    delimiter: str | None
    decimal: str | None
    skip_lines: int | None
    drop: Names | None
    keep: Names | None
    na: Names | None
    mask: Any
    layer: str | None
    region: str | None
    min_maf: float | None
    index: Any
    numeric_only: bool | None
    dim: str | None

    gpu: int | None
    gpu_memory: int | str | None
    host_memory: int | str | None
    threads: int | None


class KeywordsWithoutWindows(ReadKeywords, total=False):
    with_format: str | None
    with_by: By | None
    with_shape: tuple[int, int] | str | None
    with_dtype: Precision | None
    with_skip_bytes: int | None
    with_header: bool | None
    with_row_labels: bool | str | int | None
    with_delimiter: str | None
    with_decimal: str | None
    with_skip_lines: int | None
    with_drop: Names | None
    with_keep: Names | None
    with_na: Names | None
    with_mask: Any
    with_layer: str | None
    with_region: str | None
    with_min_maf: float | None
    with_index: Any
    with_numeric_only: bool | None
    with_dim: str | None

    observations: Names | None
    normalize: Normalization | None
    with_normalize: Normalization | None
    transform: Transform | None
    with_transform: Transform | None
    variables: Names | None
    with_variables: Names | None
    min_nonzero: int | None
    max_missing: float | None
    top_variance: int | None
    weights: Any
    half_life: float | None
    regress: Any
    regress_columns: Names | None
    detrend: int | None
    query: Names | None

    method: Method
    missing: Literal["pairwise", "complete", "propagate", "error", "mean"]
    max_outliers: float | None
    min_overlap: int | None
    precision: Precision | None
    fisher_z: bool

    mean: Mean | None
    repair: bool
    shrink: Literal["ledoit-wolf"] | float | None
    partial: bool
    adjacency: Literal["unsigned", "signed", "hybrid"] | None
    power: float | None
    tom: Literal["unsigned", "signed"] | bool | None
    distance: bool
    soft_threshold: bool
    powers: Iterable[float] | float | str | None

    out: Any
    output: Literal["frame", "sparse"] | None
    bin_header: bool | None
    upper: bool
    labels_out: Path | None
    counts: Path | None
    p_values: Path | None
    heatmap: Path | None
    heatmap_order: Literal["grouped", "input"] | None
    heatmap_range: Literal["auto"] | tuple[float, float] | None
    order_out: Path | None

    top_k: int | None
    threshold: float | None
    fdr: float | None
    density: float | None
    max_p: float | None
    within: int | str | None
    sign: Literal["both", "positive", "negative", "signed"]
    fields: str | Iterable[str] | None
    summary: str | Iterable[Summary] | None

    device: Literal["auto", "gpu", "cpu"]
    math: Literal["auto", "sgemm", "tensor"]
    validate: Literal["sample", "full"] | bool | None
    report: Path | None
    dry_run: bool
    quiet: bool


class AllKeywords(KeywordsWithoutWindows, total=False):
    window: int | None
    step: int | None
