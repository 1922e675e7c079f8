"""Jobs whose steps are drawn at random. Each must agree with the reference, or be refused with a reason.

A refused job loses a step that the reason names and runs again, so that most end as a job that corr accepts.
CORR_SEEDS is a count of seeds or a range such as 100-399, and CORR_DEVICE is cpu or gpu.
"""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from random import Random

import matrix_files
import numpy as np

DEVICE = os.environ.get("CORR_DEVICE", "cpu")
ASKED_SEEDS = [int(number) for number in os.environ.get("CORR_SEEDS", "100").split("-")]
SEEDS = range(ASKED_SEEDS[0]) if len(ASKED_SEEDS) == 1 else range(ASKED_SEEDS[0], ASKED_SEEDS[1] + 1)
LEAST_ACCEPTED = 0.8
LEAST_STEPS_KEPT = 0.6

NUMBERED = [
    matrix_files.write_npy,
    partial(matrix_files.write_npy, dtype="f8"),
    partial(matrix_files.write_npy, dtype=">f8", order="F"),
    partial(matrix_files.write_npy, dtype="i1"),
    partial(matrix_files.write_npy, dtype="i2", order="F"),
    partial(matrix_files.write_npy, dtype="f2"),
    matrix_files.write_bin,
    matrix_files.write_matrix_market,
]
NAMED = [
    matrix_files.write_csv,
    matrix_files.write_tsv_by_columns,
    matrix_files.write_tenx_folder,
    *(partial(matrix_files.write_h5ad, layout=layout) for layout in ("csr", "csc", "dense")),
    matrix_files.write_plink,
    matrix_files.write_plink,
]
IMAGES = [matrix_files.write_nifti, partial(matrix_files.write_nifti, extension=".nii.gz"), matrix_files.write_cifti]

# The chance of each step, and its forms.
STEPS = [
    (0.12, ["--normalize cpm", "--normalize median", "--normalize 1000", "--normalize clr"]),
    (0.2, ["--transform log2p1", "--transform diff", "--transform returns"]),
    (0.12, ["--min-nonzero 3", "--max-missing 0.05", "--top-variance 6"]),
    (0.2, ["--weights weights.npy", "--weights censor.npy", "--half-life 9"]),
    (0.2, ["--regress regressors.npy", "--regress regressors.npy --detrend 1", "--detrend 2"]),
    (0.55, [f"--method {name}" for name in ("spearman", "kendall", "bicor", "cosine", "covariance")]),
    (0.05, ["--method bicor --max-outliers 0.1"]),
    (0.25, ["--missing complete", "--missing propagate", "--missing mean"]),
    (0.1, ["--min-overlap 5", "--min-overlap 11"]),
    (0.3, ["--precision f32", "--precision f64"]),
    (0.08, ["--repair"]),
    (0.12, ["--shrink 0.3", "--shrink ledoit-wolf"]),
    (0.06, ["--partial", "--shrink 0.1 --partial"]),
    (0.15, ["--adjacency unsigned", "--adjacency signed --power 3", "--adjacency hybrid"]),
    (0.1, ["--tom", "--tom signed"]),
    (0.06, ["--distance"]),
    (0.3, ["--host-memory 1K", "--host-memory 3M", "--gpu-memory 1K", "--gpu-memory 2M"]),
    (0.3, ["--threads 1", "--threads 3"]),
    (0.15 if DEVICE == "gpu" else 0, ["--math sgemm", "--math tensor"]),
]
MATRIX_STEPS = [
    (0.2, ["--upper"]),
    (0.2, ["--fisher-z"]),
    (0.2, ["--counts n.npy"]),
    (0.2, ["--p-values p.npy"]),
    (0.05, ["--heatmap r.png"]),
]
EDGE_STEPS = [
    (1, ["--top-k 3", "--threshold 0.3", "--density 0.2", "--fdr 0.1", "--max-p 0.05", "--within 4"]),
    (0.25, ["--top-k 40", "--threshold 0.1", "--within 20", "--within 5kb"]),
    (0.3, ["--sign positive", "--sign negative", "--sign signed"]),
    (0.15, ["--fields row,col,r2", "--fields col,row,n,r"]),
]
SUMMARY_STEPS = [
    (1, ["--summary degree,strength --threshold 0.2", "--summary mean,rms", "--summary mean-z,degree"]),
    (0.2, ["--within 5"]),
    (0.3, ["--sign positive", "--sign signed"]),
]


@dataclass
class Job:
    folder: Path
    fixed: list[str]
    steps: list[str]
    drawn: int = 0
    accepted: bool = False
    problem: str = ""
    refusals: list[str] = field(default_factory=list)
    least_budgets: set[str] = field(default_factory=set)


def flags_of(text):
    return set(re.findall(r"--[a-z-]+", text))


def make_values(random, rows, columns, gap_share):
    """Positive, in correlated groups. Some have a constant variable and a copy."""
    numbers = np.random.default_rng(random.getrandbits(32))
    factors = numbers.normal(size=(3, columns))
    x = (
        12
        + numbers.normal(size=(rows, columns))
        + factors[np.arange(rows) % 3] * numbers.normal(size=(rows, 1)).clip(-2, 2)
    )
    if rows > 4 and random.random() < 0.15:
        x[-1], x[-2] = 12.5, x[0]
    x[numbers.random(x.shape) < gap_share] = np.nan
    return x


def draw_inputs(random, folder):
    """Writes the files, and returns the arguments that every run keeps, the steps that they allow, and the outputs."""
    rows, columns = random.choice([7, 12, 19, 45, 70, 150]), random.choice([24, 37, 65, 130])
    gap_share = random.choice([0, 0, 0.002, 0.03])
    values = partial(make_values, random, columns=columns, gap_share=gap_share)
    write = random.choice(NUMBERED + NAMED + IMAGES)
    batch = random.choice(["", "", "", "files", "stack", "windows"])
    if batch == "stack":
        write = random.choice(NUMBERED[:6])
    first, *reading = write(
        folder / "x", np.array([values(rows) for _ in range(3)]) if batch == "stack" else values(rows)
    )
    others = [write(folder / f"x{index}", values(rows))[0] for index in range(2 if batch == "files" else 0)]
    fixed, steps = ["-i", first, *others, *reading], []
    if batch == "windows" or (batch and random.random() < 0.1):
        steps.append(f"--window {columns - 9} --step {random.choice([2, 4, 20])}")
    if batch and random.random() < 0.5:
        steps.append(random.choice(["--mean fisher-z", "--mean r"]))
    if random.random() < 0.2:
        second, *reading = random.choice(NUMBERED + NAMED)(folder / "y", values(random.choice([2, 9, 50])))
        by = reading[1:] or ["rows"] * second.endswith((".npy", ".bin", ".mtx"))
        steps.append(f"--with {second} --with-by {by[0]}" if by else f"--with {second}")
    if write not in IMAGES:
        lists = ["v1,v3", "^v0,v2", "^s1,s7"] if write in NAMED else ["1,3", "^0,2", "^1,7"]
        options = zip(["query", "variables", "observations"], lists, strict=True)
        steps += [f"--{option} {chosen}" for option, chosen in options if random.random() < 0.1]
    numbers = np.random.default_rng(random.getrandbits(32))
    np.save(folder / "weights.npy", numbers.uniform(0.1, 3, columns))
    np.save(folder / "censor.npy", 1.0 * (np.arange(columns) % 9 != 4))
    np.save(folder / "regressors.npy", numbers.normal(size=(columns, 2)))
    stacked = bool(batch) and "--mean" not in flags_of(" ".join(steps))
    return (
        [word.replace(f"{folder}/", "") for word in fixed],
        [step.replace(f"{folder}/", "") for step in steps],
        stacked,
    )


def draw_job(seed, folder):
    random = Random(seed)
    folder.mkdir()
    fixed, steps, stacked = draw_inputs(random, folder)
    result = random.choice([MATRIX_STEPS] * (12 if stacked else 2) + [EDGE_STEPS, EDGE_STEPS, SUMMARY_STEPS])
    for chance, forms in STEPS + result:
        step = random.choice(forms)
        if random.random() < chance and not flags_of(step) & flags_of(" ".join(steps)):
            steps.append(step)
    # Among very few variables, the log-ratios of different counts can be equal but for rounding, and their ranks then
    # have no one answer.
    if "--method spearman" in steps or "--method kendall" in steps:
        steps = [step for step in steps if step != "--normalize clr"]
    if DEVICE == "cpu":
        steps = [step.replace("--gpu-memory", "--host-memory") for step in steps]
    outputs = ["r.tsv", "r.mtx" if result is EDGE_STEPS else "r.csv.gz"]
    if fixed[1].endswith((".nii", ".nii.gz")):
        outputs += ["r.dconn.nii", "r.dscalar.nii"] if "dtseries" in fixed[1] else ["r.nii", "r.nii.gz"]
    if random.random() < 0.4:
        steps.append(f"--out {random.choice(outputs)}")
    random.shuffle(steps)
    return Job(folder, fixed, steps, len(steps))


def arguments_of(job):
    words = " ".join(job.steps).split()
    output = [] if "--out" in words else ["--out", "r.npy"]
    return [*job.fixed, *words, *output, "--device", DEVICE, "--validate", "full", "--report", "report.json"]


def check_accepted(job):
    report = json.loads((job.folder / "report.json").read_text())
    assert report["validation"]["passed"]
    for memory, size in budgets_in(" ".join(job.steps)).items():
        assert report[f"peak_{memory}_bytes"] <= size, f"it took {report[f'peak_{memory}_bytes']} bytes"


def budgets_in(text):
    found = re.findall(r"--(host|gpu)-memory (\d+)([KMG])\b", text)
    return {memory: int(size) << 10 * " KMG".index(unit) for memory, size, unit in found}


def raise_budget(job, reason):
    """Only the planner knows the least budget. A reader learns its need as it goes, so its figure is doubled."""
    given = budgets_in(" ".join(job.steps))
    memory, named = budgets_in(reason).popitem() if budgets_in(reason) else ("host", 2 * given["host"])
    assert named > given[memory], "the budget that it names is no larger"
    if "the least that would do" in reason:
        assert memory not in job.least_budgets, "the least budget that was named is too small"
        job.least_budgets.add(memory)
    else:
        named *= 2
    job.steps = [step for step in job.steps if f"--{memory}-memory" not in step] + [f"--{memory}-memory {named >> 10}K"]


def follow_advice(job, reason):
    """Raises the budget, or drops a step that the reason names. False if it is the input that is refused."""
    if re.search(r"--(host|gpu)-memory", reason):
        raise_budget(job, reason)
        return True
    job.least_budgets.clear()
    words = set(re.findall(r"[\w.-]*\w", reason.lower()))
    named = [
        step
        for step in job.steps
        if any(
            word.lstrip("-") in words or word in words for word in step.split() if not re.fullmatch(r"[\d.]+|r", word)
        )
    ]
    assert named or flags_of(reason) or words & set(job.fixed), "the reason names no flag and no file"
    if named:
        job.steps.remove(named[0])
    return bool(named)


def run_until_accepted(program, job):
    files = set(job.folder.iterdir())
    for _ in range(job.drawn + 10):
        done = subprocess.run(
            [program, *arguments_of(job)], cwd=job.folder, capture_output=True, text=True, timeout=120, check=False
        )
        job.accepted = done.returncode == 0
        if job.accepted:
            return check_accepted(job)
        errors = re.findall(r"^corr: error: (.*)\n\Z", done.stderr, re.MULTILINE)
        assert done.returncode in (1, 2) and errors, f"status {done.returncode}: {done.stderr}"
        job.refusals += errors
        assert set(job.folder.iterdir()) == files, "a refused job left files"
        if not follow_advice(job, errors[0]):
            return None
    raise AssertionError("following the advice leads nowhere")


def try_seed(program, root, seed):
    job = draw_job(seed, root / str(seed))
    try:
        run_until_accepted(program, job)
    except AssertionError as problem:
        last_reason = job.refusals[-1] if job.refusals else ""
        job.problem = f"seed {seed}: corr {' '.join(arguments_of(job))}\n  {problem}\n  last refusal: {last_reason}"
    return job


def test_random_jobs_agree_with_the_reference_or_are_refused_with_a_reason(build_folder, tmp_path):
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = list(pool.map(partial(try_seed, build_folder / "corr", tmp_path), SEEDS))
    reasons = sorted({re.sub(r"\d+", "N", reason) for job in jobs for reason in job.refusals})
    accepted = [job for job in jobs if job.accepted]
    kept_steps = sum(len(job.steps) for job in accepted) / sum(job.drawn for job in jobs)
    print(f"accepted {len(accepted)} of {len(jobs)} jobs with {kept_steps:.0%} of all steps", *reasons, sep="\n")
    problems = [job.problem for job in jobs if job.problem]
    assert not problems, "\n".join(problems)
    assert len(accepted) >= LEAST_ACCEPTED * len(jobs)
    assert kept_steps >= LEAST_STEPS_KEPT
