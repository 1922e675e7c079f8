"""How the time of each kind of job grows with its work."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from harness import peers
from harness.bench import Bench, Cases
from harness.data import Array, Recipe, generate
from harness.results import PYTHON, Row, Target, Timing
from harness.timing import Rule, format_profile, repeat

BRIEF = Rule(budget_ms=40)
MEMBER_ROWS = 100


@dataclass(frozen=True)
class Route:
    """A call of the module, whose work grows as the `power` of its input's length along `axis`."""

    name: str
    recipe: Recipe
    keywords: dict[str, Any]
    function: str = "correlate"
    power: int = 2
    axis: int = 0
    place: Callable[[Array], Any] = peers.to_gpu

    def tenfold(self) -> Recipe:
        shape = list(self.recipe.shape)
        shape[self.axis] = round(shape[self.axis] * 10 ** (1 / self.power))
        return replace(self.recipe, shape=(shape[0], shape[1]))


def _stack(x: Array) -> Any:
    return peers.to_gpu(x.reshape(-1, MEMBER_ROWS, x.shape[1]))


def _sparse(x: Array) -> Any:
    return peers.library("scipy.sparse").csr_array(np.where(x > 2.3, x, 0))


def _routes() -> list[Route]:
    square, many, long = Recipe((5000, 500)), Recipe((30_000, 256), groups=1500), Recipe((1000, 10_000))
    members = Recipe((100 * MEMBER_ROWS, 500))
    return [
        Route("1% gaps", replace(square, missing=0.01), {}),
        Route("r, n and p", square, {}, "test"),
        Route("regression", square, {"detrend": 5}),
        Route("weights", square, {"half_life": 200}),
        Route("int8 from the host", replace(long, dtype="int8"), {}, power=1, axis=1, place=np.asarray),
        Route("sparse from the host", long, {}, power=1, axis=1, place=_sparse),
        Route("top-100", many, {"k": 100}, "top_k"),
        Route("threshold", many, {"threshold": 0.3}, "pairs"),
        Route("within 500", many, {"within": 500, "threshold": 0.2}, "pairs", power=1),
        Route("strength", many, {"what": "strength"}, "summary"),
        Route("a stack", members, {}, power=1, place=_stack),
        Route("a mean", members, {}, "mean", power=1, place=_stack),
        Route("windows", Recipe((200, 2000)), {"window": 60, "step": 4}, "rolling", power=1, axis=1),
        Route("TOM", square, {"tom": True}, power=3),
        Route("partial", Recipe((1000, 500)), {"shrink": 0.1, "partial": True}, power=3),
    ]


def _time(route: Route, recipe: Recipe, validated: bool) -> Timing:
    corr = peers.library("corr")
    call = partial(getattr(corr, route.function), route.place(generate(recipe)), device="gpu", **route.keywords)
    timing = repeat(call, BRIEF)
    timing.profile = format_profile(corr.last_report())
    if validated:
        call(validate=True)
    return timing


def _tenfold(bench: Bench, route: Route) -> Row:
    bench.require_gpu()
    before, after = _time(route, route.recipe, validated=False), _time(route, route.tenfold(), validated=True)
    note = "Each larger job passed `validate`"
    return Row({PYTHON: after}, {str(route.recipe): before}, Target("within", 11), note=note)


def growth(bench: Bench) -> Cases:
    """Ten times the work on the other paths, on the GPU, against corr's own time on the smaller job."""
    for route in _routes():
        yield f"{route.name}, {route.tenfold()}", partial(_tenfold, bench, route)
