"""The functions that users call."""

import operator
import warnings
from typing import Any, NamedTuple

from corr import _jobs
from corr._jobs import By, Device, Math, Method, Missing, Options, Precision, Selection, Sign
from corr._labels import edge_library, label_edges, label_matrix
from corr._variables import Variables, read_inputs
from corr.errors import DataWarning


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
) -> Any:
    """Correlates every variable of x with every other, or with every variable of y.

    Args:
        x: M variables: a NumPy, CuPy or PyTorch array, a DataFrame, or anything that ``np.asarray`` takes.
            A 1-D input is one variable. NaN, infinities and masked cells are missing.
        y: K more variables, for an M x K result. pandas objects are aligned by their observations' labels.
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
        out: A float32 or float64 array to fill, which also sets the precision.
        math: How the GPU multiplies at ``"f32"``.

    Returns:
        A matrix of the input's kind, on the input's device.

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
    left, right = read_inputs(x, y, by)
    precision = _precision(precision, method, left, right) if out is None else _jobs.precision_of_out(out, precision)
    options = Options(method, missing, min_overlap, precision, fisher_z, device, math)
    (r,), report = _jobs.matrices(left, right, options, upper=bool(upper), out=out)
    _warn(report.warnings)
    return label_matrix(r, left, right)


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
) -> TestResult:
    """Like `correlate`, with each pair's number of observations and two-sided p-value.

    The p-values assume independent observations. Cosine and covariance have none.

    >>> r, n, p = corr.test([1.0, 2, 3, 4], [1.0, 3, 2, 4])
    >>> r.round(3), n, p.round(3)
    (array([[0.8]]), array([[4]], dtype=int32), array([[0.2]]))
    """
    left, right = read_inputs(x, y, by)
    options = Options(method, missing, min_overlap, _precision(precision, method, left, right), fisher_z, device, math)
    results, report = _jobs.matrices(left, right, options, tests=True, upper=bool(upper))
    _warn(report.warnings)
    return TestResult(*(label_matrix(matrix, left, right) for matrix in results))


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
) -> dict[str, Any]:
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
    left, right = read_inputs(x, y, by)
    options = Options(method, missing, min_overlap, _precision(precision, method, left, right), False, device, math)
    selection = Selection(operator.index(k), threshold, fdr, sign)
    edges, report = _jobs.edges(left, right, selection, options, library=edge_library(left, right))
    _warn(report.warnings)
    return label_edges(edges, left, right)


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
) -> dict[str, Any]:
    """Finds the strong or significant pairs, without holding the matrix. Each is listed once, by row and column.

    Args:
        threshold: Keep pairs that are at least this strong.
        fdr: Keep pairs that pass Benjamini-Hochberg at this rate, among all pairs that are not NaN.
        sign: Strength is ``abs(r)``, or r among positive pairs, or -r among negative ones.
        min_overlap: Default 3. The other arguments are those of `correlate`.

    Returns:
        Arrays of the input's kind, ready for ``pd.DataFrame``: ``row`` and ``col`` (a DataFrame's labels, or else
        indices), ``r``, ``n``, ``p`` (not for cosine or covariance) and, with `fdr`, ``q``.

    >>> frame = pd.DataFrame({"a": [1.0, 2, 3, 4], "b": [1.0, 3, 2, 4], "c": [8.0, 4, 2, 1]})
    >>> pd.DataFrame(corr.pairs(frame, threshold=0.9)).round(3)
      row col      r  n      p
    0   a   c -0.959  4  0.041
    """
    left, right = read_inputs(x, y, by)
    options = Options(method, missing, min_overlap, _precision(precision, method, left, right), False, device, math)
    selection = Selection(None, threshold, fdr, sign)
    edges, report = _jobs.edges(left, right, selection, options, library=edge_library(left, right))
    _warn(report.warnings)
    return label_edges(edges, left, right)


def _precision(precision: Precision | None, method: Method, x: Variables, y: Variables | None) -> Precision:
    return _jobs.choose_precision(precision, method, x.float64 or (y is not None and y.float64))


def _warn(sentences: list[str]) -> None:
    for sentence in sentences:
        warnings.warn(sentence, DataWarning, stacklevel=3)
