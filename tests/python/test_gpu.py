"""What needs a GPU. Skipped without one, or without its libraries, unless CORR_REQUIRE_GPU=1."""

import contextlib
import importlib
import os

import numpy as np
import pytest

import corr
from samples import METHODS, assert_close, assert_same_edges, grouped

pytestmark = pytest.mark.filterwarnings("ignore::corr.DataWarning")

X = grouped(300, 200)
R = np.corrcoef(X)
# About a fifth of a second: far longer than a warm call takes to start reading.
SPIN_CYCLES = 400_000_000


def unavailable(reason):
    (pytest.fail if os.environ.get("CORR_REQUIRE_GPU") == "1" else pytest.skip)(reason)


def needs(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        return unavailable(f"{module} is not installed")


@pytest.fixture(autouse=True, scope="module")
def gpu():
    if corr._core.gpu_count() == 0:
        unavailable("there is no usable GPU")


class CuPy:
    def __init__(self):
        self.cupy = needs("cupy")

    def upload(self, x):
        return self.cupy.asarray(x)

    def download(self, array):
        assert isinstance(array, self.cupy.ndarray)
        return array.get()

    @contextlib.contextmanager
    def busy_stream(self):
        source = 'extern "C" __global__ void spin(long long n) { auto t = clock64(); while (clock64() - t < n) {} }'
        with self.cupy.cuda.Stream(non_blocking=True):
            self.cupy.RawKernel(source, "spin")((1,), (1,), (np.int64(SPIN_CYCLES),))
            yield


class PyTorch:
    def __init__(self):
        self.torch = needs("torch")

    def upload(self, x):
        return self.torch.from_numpy(x).cuda()

    def download(self, tensor):
        assert tensor.is_cuda
        return tensor.cpu().numpy()

    @contextlib.contextmanager
    def busy_stream(self):
        with self.torch.cuda.stream(self.torch.cuda.Stream()):
            self.torch.cuda._sleep(SPIN_CYCLES)
            yield


@pytest.fixture(params=[CuPy, PyTorch])
def library(request):
    return request.param()


@pytest.mark.parametrize("math", ["sgemm", "tensor"])
def test_a_host_array_on_the_gpu(math):
    assert_close(corr.correlate(X.astype(np.float32), device="gpu", math=math), R, "f32")
    assert (corr.last_report()["device"], corr.last_report()["math"]) == ("gpu", math)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "int32", "bool"])
def test_the_result_stays_on_the_gpu(library, dtype):
    x = X > 0 if dtype == "bool" else (10 * X).astype(dtype)
    r = library.download(corr.correlate(library.upload(x)))
    assert r.dtype == (np.float64 if dtype == "float64" else np.float32)
    assert_close(r, np.corrcoef(x.astype(np.float64)), "f64" if dtype == "float64" else "f32")
    assert np.array_equal(r, r.T)
    assert corr.last_report()["device"] == "gpu"


@pytest.mark.parametrize("missing", ["pairwise", "complete", "propagate"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_and_rule(library, method, missing):
    x = grouped(40, 60, gaps=0.005)
    r = corr.correlate(library.upload(x), method=method, missing=missing)
    assert_close(library.download(r), corr.correlate(x, method=method, missing=missing, device="cpu"))


def test_views_and_two_inputs(library):
    x = library.upload(X)
    assert_close(library.download(corr.correlate(x.T, by="columns")), R)
    assert_close(library.download(corr.correlate(x[1::2, 3::3])), np.corrcoef(X[1::2, 3::3]))
    assert_close(library.download(corr.correlate(x[5], x[7:])), R[5:6, 7:])


def test_negative_strides():
    x = CuPy().upload(X)
    assert_close(corr.correlate(x[::-1, ::-1]).get(), R[::-1, ::-1])


def test_out(library):
    out = library.upload(np.zeros((300, 100), np.float32)).T
    x = library.upload(X)
    assert corr.correlate(x[:100], x, out=out) is out
    assert_close(library.download(out), R[:100], "f32")


@pytest.mark.parametrize("upper", [False, True])
def test_counts_and_p_values(library, upper):
    x = grouped(50, 60, gaps=0.05)
    r, n, p = map(library.download, corr.test(library.upload(x), upper=upper))
    expected = corr.test(x, upper=upper, device="cpu")
    assert_close(r, expected.r)
    np.testing.assert_array_equal(n, expected.n)
    np.testing.assert_allclose(p, expected.p, rtol=1e-7)


def test_edges(library):
    for select in lambda x, **on: corr.top_k(x, 4, **on), lambda x, **on: corr.pairs(x, fdr=1e-6, **on):
        edges = {field: library.download(column) for field, column in select(library.upload(X)).items()}
        assert_same_edges(edges, select(X, device="cpu"))


def test_no_edges_and_many(library):
    x = grouped(700, 30)
    for threshold in 1, 0:
        edges = corr.pairs(library.upload(x), threshold=threshold)
        expected = corr.pairs(x, threshold=threshold, device="cpu")
        assert len(expected["r"]) == (0 if threshold else 700 * 699 // 2)
        assert_same_edges({field: library.download(column) for field, column in edges.items()}, expected)


def test_edges_do_not_cross_the_bus(library):
    x = grouped(3000, 30).astype(np.float32)
    on_gpu = library.upload(x)
    for keywords in {"top_k": 200}, {"threshold": 0.2}, {"threshold": 0.2, "gpu_memory": "48M"}:
        edges = {field: library.download(values) for field, values in corr.correlate(on_gpu, **keywords).items()}
        assert corr.last_report()["amounts"]["download"] < len(edges["r"])
        assert len(edges["r"]) == corr.last_report()["edges"] > 500_000
        assert_close(edges["r"], np.corrcoef(x)[edges["row"], edges["col"]], "f32")


def test_fields_summaries_and_labels(library):
    x = library.upload(X)
    edges = corr.top_k(x, 3, fields=["col", "r2"])
    assert_close(library.download(edges["r2"]), corr.top_k(X, 3, device="cpu")["r"] ** 2)
    assert_close(library.download(corr.summary(x, "mean")["mean"]), (R.sum(axis=1) - 1) / 299)
    assert_close(corr.correlate(x, output="frame"), R)
    strong = np.where(abs(R - np.eye(300)) >= 0.5, R, 0)
    assert_close(corr.pairs(x, threshold=0.5, output="sparse").toarray(), strong)


@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_stacks_windows_and_means(library, dtype):
    stack = (10 * X).astype(dtype).reshape(10, 30, 200)
    x, r = library.upload(stack), np.array([np.corrcoef(member) for member in stack])
    assert_close(library.download(corr.correlate(x)), r, "f32")
    assert_close(library.download(corr.mean(list(x), "r")), r.mean(axis=0), "f32")
    assert_close(library.download(corr.rolling(x[0], 50, 7)), corr.rolling(stack[0], 50, 7, device="cpu"), "f32")


def test_preparation_and_functions_of_the_matrix(library):
    x, weights = library.upload(X), np.linspace(0, 1, 200)
    r = corr.correlate(x[5:], regress=x[:5].T, weights=library.upload(weights), variables=library.upload(X[5:, 0] > 0))
    expected = corr.correlate(X[5:], regress=X[:5].T, weights=weights, variables=X[5:, 0] > 0, device="cpu")
    assert_close(library.download(r), expected)
    for keywords in {"tom": True}, {"shrink": 0.1, "partial": True}:
        r = library.download(corr.correlate(x, **keywords))
        np.testing.assert_allclose(r, corr.correlate(X, device="cpu", **keywords), atol=1e-10)
    weight = library.download(corr.top_k(x, 3, power=2, distance=True)["weight"])
    assert_close(weight, 1 - corr.top_k(X, 3, device="cpu")["r"] ** 2)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_sparse_matrices(form):
    dense = np.where(X > 1, X, 0)
    on_host = needs("scipy.sparse").csr_matrix(dense)
    matrix = needs("cupyx.scipy.sparse").csr_matrix(on_host).asformat(form)
    for x in on_host.asformat(form), matrix:
        assert_close(corr.correlate(x, device="gpu"), np.corrcoef(dense))
    assert_close(corr.correlate(matrix, CuPy().upload(dense[:2])), np.corrcoef(dense)[:, :2])


def test_pinned_tensors():
    torch = needs("torch")
    x = grouped(2000, 300).astype(np.float32)
    out = torch.zeros((2000, 2000)).pin_memory()
    assert corr.correlate(torch.from_numpy(x).pin_memory(), out=out, device="gpu") is out
    assert_close(out.numpy(), np.corrcoef(x), "f32")


def test_the_callers_stream_is_awaited(library):
    source = library.upload(X)
    # Loading a kernel or allocating waits for the whole GPU, which would hide a fault: the first round does both.
    for _ in range(2):
        x, out = library.upload(np.zeros_like(X)), library.upload(np.zeros_like(R))
        library.download(out)
        with library.busy_stream():
            x += source
            corr.correlate(x, out=out)
        assert_close(library.download(out), R)


def test_places_are_not_mixed(library):
    x = library.upload(X)
    with pytest.raises(corr.UsageError, match="host memory"):
        corr.correlate(x, X)
    with pytest.raises(corr.UsageError, match="same GPU"):
        corr.correlate(x, out=np.empty_like(R))
    with pytest.raises(corr.UsageError, match="GPU"):
        corr.correlate(x, device="cpu")


def test_a_forked_child_uses_the_cpu_and_explains_the_gpu(run_script):
    script = """
        import os, sys
        import corr
        x = [[1.0, 2, 3], [3, 2, 1]]
        corr.correlate(x, device="gpu")
        if os.fork() == 0:
            print(round(corr.correlate(x)[0, 1], 6))
            try:
                corr.correlate(x, device="gpu")
            except corr.GpuError as error:
                print("spawn" in str(error))
            sys.exit()
        assert os.wait()[1] == 0
    """
    assert run_script(script).split() == ["-1.0", "True"]


def test_dask_with_gpu_workers():
    distributed, da = needs("distributed"), needs("dask.array")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    x = da.from_array(X, chunks=(70, 90))
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        client.run(corr.configure, gpu_memory="1G")
        r = corr.dask.correlate(x, precision="f32", device="gpu", block_size=64).compute()
        assert_close(r, R, "f32")
        assert np.array_equal(r, r.T)
        assert_same_edges(corr.dask.top_k(x, 4, device="gpu", block_size=64), corr.top_k(X, 4, device="cpu"))
        assert_same_edges(
            corr.dask.pairs(x, fdr=1e-6, device="gpu", block_size=64), corr.pairs(X, fdr=1e-6, device="cpu")
        )
        assert [report["device"] for report in client.run(corr.last_report).values()] == ["gpu", "gpu"]


def test_dask_with_chunks_on_the_gpu():
    da, cupy = needs("dask.array"), needs("cupy")
    resident = corr.dask.correlate(da.from_array(cupy.asarray(X), chunks=100, asarray=False), block_size=100)
    assert_close(resident.compute(scheduler="synchronous").get(), R)
    x = da.from_array(cupy.asarray(X), chunks=100, asarray=False)
    for criteria in {"density": 0.01}, {"within": 120, "fdr": 1e-6}:
        assert_same_edges(corr.dask.pairs(x, block_size=100, **criteria), corr.pairs(X, device="cpu", **criteria))
