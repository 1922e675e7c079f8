"""Shapes that nobody tuned for."""

from functools import partial

from harness.bench import Bench, Cases
from harness.data import Recipe, Shape
from harness.engines import Job, Place
from harness.reference import Sample
from harness.results import Row, Target
from harness.timing import Rule
from suites.dense import gpu_to_gpu, host_to_fresh

BRIEF = Rule(budget_ms=50)
TINY = [(10, 10), (300, 300)]
ODD = [(1001, 1003), (4099, 257)]
TALL = [(5000, 3), (10007, 101)]
WIDE = [(257, 65537), (16, 1000003), (2, 1000000)]
FLOAT64 = [(2000, 600), (4096, 4096)]
BUDGET_MIB = 128


def _no_slower(shape: Shape) -> Target | None:
    return Target("faster", 1) if shape[0] * max(shape) > 1e6 else None


def cliffs(bench: Bench) -> Cases:
    """Tiny, odd, tall and wide shapes, float64 and small budgets."""
    recipes = [Recipe(shape) for shape in bench.shapes(*TINY, *ODD, *TALL, *WIDE)]
    recipes += [Recipe(shape, "float64") for shape in bench.shapes(*FLOAT64)]
    for recipe in recipes:
        target = _no_slower(recipe.shape)
        yield f"{recipe}, on the GPU", partial(gpu_to_gpu, bench, recipe, target, BRIEF)
        yield f"{recipe}, host to host", partial(host_to_fresh, bench, recipe, target, BRIEF, Job(device="auto"))
    for recipe in map(Recipe, bench.shapes((8192, 4096))):
        job = Job(device="gpu" if bench.has_gpu else "cpu", memory_budget=BUDGET_MIB << 20)
        measure = partial(host_to_fresh, bench, recipe, _no_slower(recipe.shape), BRIEF, job)
        yield f"{recipe}, host to host, budgets of {BUDGET_MIB}M", measure


def _tenfold(bench: Bench, small: Recipe, large: Recipe, place: Place) -> Row:
    job = Job(place, "gpu" if bench.has_gpu else "cpu")
    before, after = (bench.engines(size, job, Sample.of(bench.data(size).x), BRIEF) for size in (small, large))
    return Row(after, {str(small): next(iter(before.values()))}, Target("within", 11))


def scaling(bench: Bench) -> Cases:
    """Ten times the work, by more rows or by longer ones, against corr's own time on the smaller job."""
    places: dict[Place, str] = {"gpu": "on the GPU", "fresh": "host to host"}
    for rows, columns in bench.shapes((5000, 2000)):
        for large in Recipe((round(rows * 10**0.5), columns)), Recipe((rows, 10 * columns)):
            for place, words in places.items():
                yield f"{large}, {words}", partial(_tenfold, bench, Recipe((rows, columns)), large, place)
