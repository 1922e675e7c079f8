"""PLINK's .bed with its .bim and .fam, made by hand."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

RANDOM = np.random.default_rng(0)
# A1 is the rarer allele of the first variants, and the commoner of the last.
COUNTS = RANDOM.binomial(2, np.linspace(0.04, 0.96, 20)[:, None], (20, 203)).astype(float)
COUNTS[::3][RANDOM.random(COUNTS[::3].shape) < 0.1] = np.nan
VARIANTS = pd.DataFrame(
    {"chromosome": ["7"] * 12 + ["X"] * 8, "id": [f"rs{i}" for i in range(20)], "cm": 0, "position": 0}
).assign(position=np.r_[1:13, 1:9] * 1000, a1="A", a2="G")
SAMPLES = [f"s{i}" for i in range(COUNTS.shape[1])]


def write(counts=COUNTS, variants=VARIANTS):
    codes = np.select([counts == 2, counts == 1, counts == 0], [0, 2, 3], 1)
    codes = np.pad(codes, [(0, 0), (0, -counts.shape[1] % 4)]).reshape(len(counts), -1, 4)
    Path("g.bed").write_bytes(b"\x6c\x1b\x01" + (codes << [0, 2, 4, 6]).sum(2).astype("u1").tobytes())
    variants.to_csv("g.bim", sep="\t", header=False, index=False)
    Path("g.fam").write_text("".join(f"family {name} 0 0 1 -9\n" for name in SAMPLES[: counts.shape[1]]))
    return "g.bed"


def expected(counts=COUNTS, method="pearson"):
    return pd.DataFrame(counts.T).corr(method).to_numpy()


@pytest.mark.parametrize("samples", [200, 201, 202, 203])
def test_variants_count_a1_and_uncalled_genotypes_are_gaps(correlate, samples):
    counts = COUNTS[:, :samples]
    got, names = correlate(write(counts), "--counts", "n.npy", "--report", "report.json")
    assert names == list(VARIANTS["id"])
    assert_allclose(got, expected(counts), atol=1e-12)
    called = np.isfinite(counts).astype(int)
    assert (np.load("n.npy") == called @ called.T).all()
    assert json.loads(Path("report.json").read_text())["math"] == "popcount"


@pytest.mark.parametrize("method", ["spearman", "kendall"])
def test_rank_methods(correlate, method):
    assert_allclose(correlate(write(), "--method", method)[0], expected(method=method), atol=1e-12)


def test_samples_are_matched_by_iid(correlate):
    trait = pd.Series(RANDOM.normal(size=len(SAMPLES)), pd.Index(SAMPLES, name="sample"), name="height")
    trait[:6:-1].to_csv("trait.csv")
    got, _ = correlate(write(), "--with", "trait.csv")
    assert_allclose(got[:, 0], expected(np.vstack([COUNTS, trait])[:, 7:])[-1, :-1], atol=1e-12)


@pytest.mark.parametrize(
    ("region", "rows"), [("7:3000-6000", range(2, 6)), ("chr7:2,001-4,999", range(2, 4)), ("23", range(12, 20))]
)
def test_a_region_includes_both_ends(correlate, region, rows):
    got, names = correlate(write(), "--region", region)
    assert names == [f"rs{row}" for row in rows]
    assert_allclose(got, expected(COUNTS[rows]), atol=1e-12)


def test_min_maf_counts_the_rarer_allele_among_called_genotypes(correlate):
    frequency = np.nanmean(COUNTS, axis=1) / 2
    kept = np.minimum(frequency, 1 - frequency) >= 0.2
    got, names = correlate(write(), "--min-maf", 0.2)
    assert names == list(VARIANTS["id"][kept])
    assert_allclose(got, expected(COUNTS[kept]), atol=1e-12)


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ([], range(20)),
        (["--region", "7:2000-9000"], range(1, 9)),
        (["--variables", "^rs1,rs13", "--max-missing", 0], [i for i in range(20) if i % 3 and i not in (1, 13)]),
    ],
)
def test_positions_travel_through_filters(command, flags, kept):
    command("-i", write(), *flags, "--within", "3kb", "--fields", "row,col,r2", "-o", "ld.tsv")
    place = VARIANTS["position"] + 10**9 * (VARIANTS["chromosome"] == "X")
    pairs = [(i, j) for i in kept for j in kept if i < j and place[j] - place[i] <= 3000]
    got = pd.read_csv("ld.tsv", sep="\t")
    assert list(zip(got["row"], got["col"], strict=True)) == [(f"rs{i}", f"rs{j}") for i, j in pairs]
    assert_allclose(got["r2"], expected()[tuple(np.transpose(pairs))] ** 2, atol=5e-5)


def test_chosen_variants_and_samples_stay_at_two_bits(correlate):
    got, _ = correlate(write(), "--variables", "rs1*", "--observations", "^s1,s2,s100", "--report", "report.json")
    assert_allclose(got, expected(np.delete(COUNTS, [1, 2, 100], 1)[[1, *range(10, 20)]]), atol=1e-12)
    assert json.loads(Path("report.json").read_text())["math"] == "popcount"


def test_variants_without_an_id_are_named_by_place_and_excluded_ones_are_skipped(correlate):
    got, names = correlate(write(COUNTS[:3], VARIANTS[:3].assign(id=".", position=["1e+05", -5, 7])))
    assert names == ["7:100000", "7:7"]
    assert_allclose(got, expected(COUNTS[[0, 2]]), atol=1e-12)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("g.bed", lambda data: data[:-1], "g.bim"),
        ("g.bed", lambda data: data + b"\0", "g.bim"),
        ("g.bed", lambda data: b"", "does not start"),
        ("g.bed", lambda data: data[:2] + b"\0" + data[3:], "--make-bed"),
        ("g.bim", lambda data: data[: data.rindex(b"X")], "19 variants"),
        ("g.bim", lambda data: data[:-5], "g.bim: line 20"),
        ("g.bim", lambda data: data.replace(b"2000", b"2kb"), "g.bim: line 2"),
        ("g.fam", lambda data: 2 * data, "406 samples"),
        ("g.fam", lambda data: b"", "0 samples"),
        ("g.fam", lambda data: b"s1\n" + data, "g.fam: line 1"),
    ],
)
def test_files_that_disagree_are_refused(refused, name, change, cause):
    write()
    Path(name).write_bytes(change(Path(name).read_bytes()))
    assert cause in refused("g.bed")


def test_a_missing_sample_that_the_size_hides_gets_a_warning(command):
    write()
    Path("g.fam").write_text(Path("g.fam").read_text().split("\n", 1)[1])
    assert "more samples than g.fam" in command("-i", "g.bed", "-o", "r.npy")


def test_what_leaves_no_variant_or_makes_no_sense_is_refused(refused):
    assert "--region 8" in refused(write(), "--region", 8)
    assert "CHR:FROM-TO" in refused("g.bed", "--region", "7:9-1", status=2)
    assert "--min-maf" in refused("g.bed", "--min-maf", 0.7, status=2)
    assert "--by" in refused("g.bed", "--by", "columns", status=2)
    assert "g.fam" in refused("g.bed", "--labels-out", "g.fam", status=2)
    Path("g.fam").unlink()
    assert "g.fam: " in refused("g.bed")
