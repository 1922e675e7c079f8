"""The functions that users call."""

import operator
import os
from typing import Any, NamedTuple

from corr import _jobs, _keywords
from corr._inputs import Dataset
from corr._keywords import By, Device, Math, Method, Missing, Output, Precision, Sign


class TestResult(NamedTuple):
    """Each pair's correlation, number of observations and two-sided p-value."""

    r: Any
    n: Any
    p: Any


def correlate(
    x: Any,
    y: Any = None,
    *,
    method: Method = "pearson",
    by: By | None = None,
    missing: Missing = "pairwise",
    min_overlap: int | None = None,
    precision: Precision | None = None,
    fisher_z: bool = False,
    upper: bool = False,
    device: Device = "auto",
    out: Any = None,
    math: Math = "auto",
    output: Output | None = None,
    **keywords: Any,
) -> Any:
    """Correlates every variable of x with every other, or with every variable of y.

    Args:
        x: M variables: a NumPy, CuPy or PyTorch array, a data frame, a file's path, what `read` returns, or anything
            that ``np.asarray`` takes. A 1-D input is one variable. NaN, infinities and masked cells are missing.
        y: K more variables, for an M x K result. Inputs that both name their observations are matched by name.
        method: The statistic.
        by: Where the variables are. Default: the rows of an array, the columns of a DataFrame.
        missing: ``"pairwise"`` uses what each pair shares, ``"complete"`` drops every observation that has a gap,
            ``"propagate"`` makes pairs with a gap NaN, and ``"error"`` refuses gaps.
        min_overlap: Pairs that share fewer observations are NaN. Default 2.
        precision: The arithmetic and the result's type. Default ``"f64"`` for float64 data and for covariance,
            else ``"f32"``.
        fisher_z: Return atanh(r).
        upper: Return only the pairs i < j, as a vector in the order of SciPy's ``squareform``.
        device: ``"auto"`` takes the GPU if there is one and the job repays its start-up.
        out: A float32 or float64 array to fill, which also sets the precision; or a path to write instead.
        math: How the GPU multiplies at ``"f32"``.
        output: ``"frame"`` gives a labelled result for any input: Polars for Polars, xarray for xarray, else pandas.
        keywords: Any other flag of the command, with underscores. They are listed at the end.

    Returns:
        A matrix of the input's kind, on the input's device; or None if `out` is a path.

    >>> x = np.array([[1.0, 2, 3, 4], [1, 3, 2, 4], [8, 4, 2, 1]])
    >>> corr.correlate(x, method="spearman").round(3)
    array([[ 1. ,  0.8, -1. ],
           [ 0.8,  1. , -0.8],
           [-1. , -0.8,  1. ]])
    >>> corr.correlate(pd.DataFrame({"a": x[0], "b": x[1]}))
         a    b
    a  1.0  0.8
    b  0.8  1.0
    """
    keywords.update(method=method, by=by, missing=missing, min_overlap=min_overlap, precision=precision)
    keywords.update(fisher_z=fisher_z, upper=upper, out=out, device=device, math=math, output=output)
    return _jobs.run(x, y, keywords)


def test(
    x: Any,
    y: Any = None,
    *,
    method: Method = "pearson",
    by: By | None = None,
    missing: Missing = "pairwise",
    min_overlap: int | None = None,
    precision: Precision | None = None,
    fisher_z: bool = False,
    upper: bool = False,
    device: Device = "auto",
    math: Math = "auto",
    output: Output | None = None,
    **keywords: Any,
) -> TestResult:
    """Like `correlate`, with each pair's number of observations and two-sided p-value.

    The p-values assume independent observations. Cosine and covariance have none.

    >>> r, n, p = corr.test([1.0, 2, 3, 4], [1.0, 3, 2, 4])
    >>> r.round(3), n, p.round(3)
    (array([[0.8]]), array([[4]], dtype=int32), array([[0.2]]))
    """
    keywords.update(method=method, by=by, missing=missing, min_overlap=min_overlap, precision=precision)
    keywords.update(fisher_z=fisher_z, upper=upper, device=device, math=math, output=output)
    if "out" in keywords or keywords.get("dry_run"):
        raise TypeError("corr.test takes neither out nor dry_run; use corr.correlate with counts and p_values")
    return TestResult(*_jobs.run(x, y, keywords, tests=True))


# pytest would otherwise collect it from any test module that imports it by name.
test.__test__ = False  # type: ignore[attr-defined]


def top_k(
    x: Any,
    k: int,
    y: Any = None,
    *,
    sign: Sign = "both",
    threshold: float | None = None,
    fdr: float | None = None,
    method: Method = "pearson",
    by: By | None = None,
    missing: Missing = "pairwise",
    min_overlap: int | None = None,
    precision: Precision | None = None,
    device: Device = "auto",
    math: Math = "auto",
    output: Output | None = None,
    **keywords: Any,
) -> Any:
    """Finds each variable's k strongest partners, without holding the matrix.

    They are listed by row, strongest first, with ties to the lower index. With `threshold` or `fdr`, only those
    remain that `pairs` would keep too. See `pairs` for the other arguments and the result.

    >>> x = np.array([[1.0, 2, 3, 4], [1, 3, 2, 4], [8, 4, 2, 1]])
    >>> pd.DataFrame(corr.top_k(x, 1)).round(3)
       row  col      r  n      p
    0    0    2 -0.959  4  0.041
    1    1    0  0.800  4  0.200
    2    2    0 -0.959  4  0.041
    """
    keywords.update(method=method, by=by, missing=missing, min_overlap=min_overlap, precision=precision)
    keywords.update(
        top_k=operator.index(k), threshold=threshold, fdr=fdr, sign=sign, device=device, math=math, output=output
    )
    return _jobs.run(x, y, keywords)


def pairs(
    x: Any,
    y: Any = None,
    *,
    threshold: float | None = None,
    fdr: float | None = None,
    sign: Sign = "both",
    method: Method = "pearson",
    by: By | None = None,
    missing: Missing = "pairwise",
    min_overlap: int | None = None,
    precision: Precision | None = None,
    device: Device = "auto",
    math: Math = "auto",
    output: Output | None = None,
    **keywords: Any,
) -> Any:
    """Finds the strong or significant pairs, without holding the matrix. Each is listed once, by row and column.

    Args:
        threshold: Keep pairs that are at least this strong.
        fdr: Keep pairs that pass Benjamini-Hochberg at this rate, among all pairs that are not NaN.
        sign: Strength is ``abs(r)``, or r among positive pairs, or -r among negative ones.
        min_overlap: Default 3. The other arguments are those of `correlate`.

    Returns:
        A dict of arrays of the input's kind, ready for ``pd.DataFrame``: ``row`` and ``col`` (a DataFrame's labels,
        or else indices), ``r``, ``n``, ``p`` (not for cosine or covariance) and, with `fdr`, ``q``. With
        ``output="frame"`` it is a data frame, and with ``output="sparse"`` a SciPy CSR array of r.

    >>> frame = pd.DataFrame({"a": [1.0, 2, 3, 4], "b": [1.0, 3, 2, 4], "c": [8.0, 4, 2, 1]})
    >>> pd.DataFrame(corr.pairs(frame, threshold=0.9)).round(3)
      row col      r  n      p
    0   a   c -0.959  4  0.041
    """
    keywords.update(method=method, by=by, missing=missing, min_overlap=min_overlap, precision=precision)
    keywords.update(threshold=threshold, fdr=fdr, sign=sign or "both", device=device, math=math, output=output)
    return _jobs.run(x, y, keywords)


def heatmap(x: Any, path: str | os.PathLike[str], y: Any = None, **keywords: Any) -> None:
    """Draws the matrix as a PNG picture, without holding it. `correlate` with ``heatmap=`` also returns it.

    Args:
        keywords: Those of `correlate`, such as ``heatmap_order="input"``, ``heatmap_range=(0.8, 1)`` and
            ``order_out="order.txt"``.
    """
    _jobs.run(x, y, keywords | {"heatmap": path}, keeps=False)


def read(x: Any, **keywords: Any) -> Dataset:
    """Opens a file of any format that corr reads, to look at it or to use it in several calls.

    Args:
        x: A path, or any other input.
        keywords: Those of `correlate` that say how to read it, such as ``by``, ``drop`` or ``mask``.

    >>> data = corr.read(pd.DataFrame({"a": [1.0, 2, 3], "b": [2.0, 1, 3]}))
    >>> data.shape, data.variables
    ((2, 3), ['a', 'b'])
    """
    return _jobs.read(x, keywords)


if correlate.__doc__ is not None:
    correlate.__doc__ += f"\n    All keywords:\n{_keywords.manual()}\n"
