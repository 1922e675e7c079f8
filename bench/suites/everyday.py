"""Jobs as users bring them, against corr's own time on the plain job; and PyTorch at its fastest."""

from dataclasses import replace
from functools import cache, partial

from harness import peers
from harness.bench import HEADLINE_SHAPES, Bench, Cases
from harness.data import Recipe
from harness.engines import Job
from harness.reference import Sample
from harness.results import Row, Target, Timing
from harness.timing import Rule, repeat

BRIEF = Rule(budget_ms=50)
ON_GPU = Job("gpu")
TF32_SHAPES = [(1001, 1003), (4099, 257), (10007, 101), (40000, 64), (3000, 30000), (257, 65537), (16, 1000003)]


@cache
def _timed(bench: Bench, recipe: Recipe, job: Job) -> dict[str, Timing]:
    """Several cases share a yardstick, which is timed once."""
    return bench.engines(recipe, job, Sample.of(bench.data(recipe).x, job.method), BRIEF)


def _against(bench: Bench, case: tuple[Recipe, Job], name: str, yardstick: tuple[Recipe, Job], factor: float) -> Row:
    ours, plain = _timed(bench, *case), _timed(bench, *yardstick)
    return Row(ours, {name: next(iter(plain.values()))}, Target("within", factor))


def _short_rows(bench: Bench, recipe: Recipe) -> Row:
    row = Row(_timed(bench, recipe, ON_GPU), target=Target("within", 1.5))
    if bench.with_peers:
        row.peers["filling the result"] = repeat(peers.fill_on_gpu(recipe.shape[0] ** 2), BRIEF)
    return row


def _gap_cases(bench: Bench) -> Cases:
    for whole in map(Recipe, bench.shapes((20000, 1000))):
        for method in "pearson", "bicor":
            job = replace(ON_GPU, method=method)
            for share in 0.01, 0.1:
                case = replace(whole, missing=share), job
                yield (
                    f"{method}, {whole}, {share:.0%} missing",
                    partial(_against, bench, case, "no gaps", (whole, job), 5),
                )
    # With sgemm, every pair with gaps takes the float64 products. The allowance is for the probe, and for noise.
    for shape in bench.shapes((10000, 1000)):
        for recipe in Recipe(shape, missing=0.1, kind="heavy tails"), Recipe(shape, missing=0.01, kind="prices"):
            in_float64 = recipe, replace(ON_GPU, math="sgemm")
            measure = partial(_against, bench, (recipe, ON_GPU), "float64 products", in_float64, 1.05)
            yield f"pearson, {recipe}, with gaps", measure


def everyday(bench: Bench) -> Cases:
    """Gaps, p-values, ranks and short rows, with data and result on the GPU unless marked."""
    yield from _gap_cases(bench)
    for recipe in map(Recipe, bench.shapes((20000, 500))):
        tested = replace(ON_GPU, tested=True)
        yield f"r, n and p, {recipe}", partial(_against, bench, (recipe, tested), "r alone", (recipe, ON_GPU), 5)
        ranked = replace(ON_GPU, method="spearman")
        yield f"spearman, {recipe}", partial(_against, bench, (recipe, ranked), "pearson", (recipe, ON_GPU), 1.5)
    for recipe in map(Recipe, bench.shapes((40000, 64))):
        yield f"short rows, {recipe}", partial(_short_rows, bench, recipe)
    for recipe in map(Recipe, bench.shapes((10000, 500))):
        on_cpu = Job(device="cpu")
        measure = partial(_against, bench, (recipe, replace(on_cpu, tested=True)), "r alone", (recipe, on_cpu), 5)
        yield f"r, n and p, {recipe}, on the CPU", measure


def _against_tf32(bench: Bench, recipe: Recipe) -> Row:
    row = Row(_timed(bench, recipe, ON_GPU), target=Target("faster", 1))
    if bench.with_peers:
        x = bench.data(recipe).x
        row.peers["TF32"] = repeat(partial(peers.torch_tf32, peers.to_gpu(x)), BRIEF, Sample.of(x).matrix_error)
    return row


def tf32(bench: Bench) -> Cases:
    """Data and result on the GPU, against PyTorch's product of unit rows with TF32 switched on."""
    recipes = [Recipe(shape) for shape in bench.shapes(*HEADLINE_SHAPES, *TF32_SHAPES)]
    recipes += [Recipe(shape, kind="heavy tails") for shape in bench.shapes((20000, 1000))]
    for recipe in recipes:
        yield str(recipe), partial(_against_tf32, bench, recipe)
