"""The functions that users call."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, ValuesView
from typing import TYPE_CHECKING, Any, NamedTuple

from corr import _jobs, _keywords
from corr._inputs import Dataset

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from corr._hints import AllKeywords, KeywordsWithoutWindows, Mean, Path, ReadKeywords, Summary


class TestResult(NamedTuple):
    """Each pair's correlation, number of observations and two-sided p-value."""

    r: Any
    n: Any
    p: Any


def correlate(x: Any, y: Any = None, **keywords: Unpack[AllKeywords]) -> Any:
    """Correlates every variable of x with every other, or with every variable of y.

    Args:
        x: M variables: an array of NumPy, CuPy, PyTorch or xarray, a data frame, a sparse matrix, AnnData, a brain
            image, a file's path, what `read` returns, or anything that ``np.asarray`` takes. A 1-D input is one
            variable. A 3-D array or a list of inputs gives a matrix for each. NaN, infinities and masked cells are
            missing.
        y: K more variables, for an M x K result. Inputs that both name their observations are matched by name.
        method: ``"pearson"``, ``"spearman"``, ``"kendall"``, ``"bicor"``, ``"cosine"`` or ``"covariance"``.
        by: Where the variables are. Default: the rows of an array, the columns of a DataFrame.
        missing: ``"pairwise"`` uses what each pair shares, ``"complete"`` drops every observation that has a gap,
            ``"propagate"`` makes pairs with a gap NaN, and ``"error"`` refuses gaps.
        precision: The arithmetic and the result's type. Default ``"f64"`` for float64 data and for covariance,
            else ``"f32"``.
        upper: Return only the pairs i < j, as a vector in the order of SciPy's ``squareform``.
        out: A float32 or float64 array to fill, which also sets the precision; or a path to write instead.
        output: ``"frame"`` gives a labelled result for any input: Polars for Polars, xarray for xarray, else pandas.
        keywords: Every flag of the command, with underscores. They are listed at the end.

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
    return _jobs.run(x, y, keywords)


def test(x: Any, y: Any = None, **keywords: Unpack[AllKeywords]) -> TestResult:
    """Like `correlate`, with each pair's number of observations and two-sided p-value.

    The p-values assume independent observations. Cosine and covariance have none.

    >>> r, n, p = corr.test([1.0, 2, 3, 4], [1.0, 3, 2, 4])
    >>> r.round(3), n, p.round(3)
    (array([[0.8]]), array([[4]], dtype=int32), array([[0.2]]))
    """
    if keywords.get("out") is not None or keywords.get("dry_run"):
        raise TypeError("corr.test takes neither out nor dry_run; use corr.correlate with counts and p_values")
    return TestResult(*_jobs.run(x, y, keywords, tests=True))


# pytest would otherwise collect it from any test module that imports it by name.
test.__test__ = False  # type: ignore[attr-defined]


def top_k(x: Any, k: int, y: Any = None, **keywords: Unpack[AllKeywords]) -> Any:
    """Finds each variable's k strongest partners, without holding the matrix.

    They are listed by row, strongest first, with ties to the lower index. With another criterion, only those remain
    that `pairs` would keep too. See `pairs` for the other arguments and the result.

    >>> x = np.array([[1.0, 2, 3, 4], [1, 3, 2, 4], [8, 4, 2, 1]])
    >>> pd.DataFrame(corr.top_k(x, 1)).round(3)
       row  col      r  n      p
    0    0    2 -0.959  4  0.041
    1    1    0  0.800  4  0.200
    2    2    0 -0.959  4  0.041
    """
    return _jobs.run(x, y, dict(top_k=operator.index(k), **keywords))


def pairs(x: Any, y: Any = None, **keywords: Unpack[AllKeywords]) -> Any:
    """Finds the strong or significant pairs, without holding the matrix. Each is listed once, by row and column.

    Args:
        threshold: Keep pairs that are at least this strong.
        density: Keep this share of all pairs that are not NaN, the strongest.
        max_p: Keep pairs whose p-value is at most this.
        fdr: Keep pairs that pass Benjamini-Hochberg at this rate, among all pairs that are not NaN.
        within: Compute only pairs at most so many variables apart, or as near on a chromosome as ``"250kb"``.
        sign: Strength is ``abs(r)`` for ``"both"``, r among the ``"positive"`` pairs, -r among the ``"negative"`` ones,
            or r itself for ``"signed"``.
        fields: The result's keys, of ``row``, ``col``, ``r``, ``r2``, ``n``, ``p``, ``q`` and ``weight``.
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
    return _jobs.run(x, y, _keywords.as_selection(keywords))


def summary(x: Any, what: Summary | Iterable[Summary], y: Any = None, **keywords: Unpack[AllKeywords]) -> Any:
    """Gives a few numbers for each variable, over its partners that are not NaN, without holding the matrix.

    Args:
        what: ``"degree"`` counts the partners that pass `threshold` and `sign`, and ``"strength"`` adds up their
            strengths. ``"mean"``, ``"mean-z"`` and ``"rms"`` take all partners.

    Returns:
        A dict with a float64 array for each name; with ``output="frame"``, a data frame with a row for each variable.

    >>> x = np.array([[1.0, 2, 3, 4], [1, 3, 2, 4], [8, 4, 2, 1]])
    >>> corr.summary(x, ["degree"], threshold=0.9)
    {'degree': array([1., 0., 1.])}
    """
    return _jobs.run(x, y, dict(summary=() if what is None else what, **keywords))


def rolling(x: Any, window: int, step: int = 1, y: Any = None, **keywords: Unpack[KeywordsWithoutWindows]) -> Any:
    """Gives a matrix for each window of observations: 0 to window - 1, then from `step` on, while they fit.

    Returns:
        An array whose first axis is the windows. With ``output="frame"``, a DataFrame gives the layout of pandas'
        ``rolling(window).corr()``.

    >>> corr.rolling([[1.0, 2, 3, 4], [1, 2, 4, 3]], 3)[:, 0, 1].round(3)
    array([0.982, 0.5  ])
    """
    return _jobs.run(x, y, {**keywords, "window": operator.index(window), "step": step})


def mean(inputs: Any, how: Mean = "fisher-z", y: Any = None, **keywords: Unpack[AllKeywords]) -> Any:
    """Averages the matrices of many inputs, without holding any of them.

    Args:
        inputs: A list of inputs with the same variables, or a 3-D array. With `window`, one input will do.
        how: ``"fisher-z"`` gives tanh of the mean of atanh(r), and ``"r"`` the mean of r. Members in which a pair is
            NaN do not count for it.

    Returns:
        What `correlate` would, or with a criterion such as `top_k` the mean's edges.

    >>> subjects = [np.array([[1.0, 2, 3], [1, 3, 2]]), np.array([[1.0, 2, 3, 4], [1, 3, 2, 4]])]
    >>> corr.mean(subjects, how="r").round(3)
    array([[1.  , 0.65],
           [0.65, 1.  ]])
    """
    members = list(inputs) if isinstance(inputs, Iterator | ValuesView) else inputs
    return _jobs.run(members, y, dict(mean=str(how), **keywords))


def soft_threshold(x: Any, **keywords: Unpack[AllKeywords]) -> Any:
    """Tries powers of the adjacency, as WGCNA's ``pickSoftThreshold`` does, without holding the matrix.

    Args:
        adjacency: ``"unsigned"``, ``"signed"`` or ``"hybrid"``.
        powers: Default 1 to 10, and 12 to 20 by 2. The other arguments are those of `correlate`.

    Returns:
        `PowerFits`. With ``output="frame"``, a data frame; in pandas and xarray it has ``attrs["estimate"]``.

    >>> x = np.array([[1.0, 2, 3, 4], [1, 3, 2, 4], [8, 4, 2, 1]])
    >>> corr.soft_threshold(x, powers=[1, 2])["max_k"].round(3)
    array([1.759, 1.56 ])
    """
    return _jobs.run(x, None, {**keywords, "soft_threshold": True})


def heatmap(x: Any, path: Path, y: Any = None, **keywords: Unpack[AllKeywords]) -> None:
    """Draws the matrix as a PNG picture, without holding it. `correlate` with ``heatmap=`` also returns it.

    Args:
        keywords: Those of `correlate`, such as ``heatmap_order="input"``, ``heatmap_range=(0.8, 1)`` and
            ``order_out="order.txt"``.
    """
    _jobs.run(x, y, dict(heatmap=path, **keywords), keeps=False)


def read(x: Any, **keywords: Unpack[ReadKeywords]) -> Dataset:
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
