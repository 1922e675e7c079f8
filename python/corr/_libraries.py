"""The array libraries: how each one's arrays reach the engine, and how results become arrays of its own."""

import importlib
import math
import numbers
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corr import _core
from corr.errors import InputError, UsageError

FLOAT_TYPES: dict[str, type[np.generic]] = {"f32": np.float32, "f64": np.float64}

# Tells a DLPack producer not to synchronize: the engine itself waits for the stream that comes with the capsule.
_NO_SYNC = -1


class NumPy:
    """Also takes whatever ``np.asarray`` takes."""

    gpu: int | None = None

    def readable(self, x: Any, name: str) -> tuple[Any, bool]:
        """The array as the engine can read it, copied only if it must be, and whether integers became float64."""
        if type(x) is not np.ndarray:
            x = _with_masks(x)
        array = np.asarray(x)
        kind = array.dtype.kind
        if kind not in "biuf":
            raise _not_numbers(name, x, array) if kind == "O" else _not_real(name, array.dtype)
        if array.dtype.itemsize > 8:
            array = array.astype(np.float64)
        if array is x or not np.ma.is_masked(x):
            return array, False
        array = array.astype(np.promote_types(array.dtype, np.float32))
        array[x.mask] = np.nan
        return array, kind != "f"

    def check_writable(self, out: Any) -> None:
        if not isinstance(out, np.ndarray) or isinstance(out, np.ma.MaskedArray):
            raise TypeError(f"out must be a plain NumPy, CuPy or PyTorch array, not {type(out).__name__}")
        if not (out.flags.writeable and out.flags.aligned and out.dtype.isnative):
            raise UsageError("out must be writable, aligned and in the machine's byte order")
        _check_not_broadcast(out.shape, out.strides)

    def export(self, array: Any) -> object:
        return array

    def empty(self, shape: tuple[int, ...], dtype: type[np.generic]) -> Any:
        return np.ndarray(shape, dtype, _core.allocate(math.prod(shape[:-1]), shape[-1] * np.dtype(dtype).itemsize))

    def from_host(self, array: NDArray[Any]) -> Any:
        return array

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)

    def joined(self, vectors: list[Any]) -> Any:
        return np.concatenate(vectors)


class CuPy(NumPy):
    def __init__(self, array: Any) -> None:
        self.cupy = sys.modules["cupy"]
        self.gpu = array.device.id

    def readable(self, x: Any, name: str) -> tuple[Any, bool]:
        if x.dtype.kind not in "biuf":
            raise _not_real(name, x.dtype)
        with self.cupy.cuda.Device(self.gpu):
            return x.astype(np.promote_types(x.dtype, np.float32), copy=False), x.dtype.kind != "f"

    def check_writable(self, out: Any) -> None:
        _check_not_broadcast(out.shape, out.strides)

    def export(self, array: Any) -> object:
        with self.cupy.cuda.Device(self.gpu):
            return array.__dlpack__(stream=_NO_SYNC), self.cupy.cuda.get_current_stream().ptr

    def empty(self, shape: tuple[int, ...], dtype: type[np.generic]) -> Any:
        with self.cupy.cuda.Device(self.gpu):
            return self.cupy.empty(shape, dtype)

    def from_host(self, array: NDArray[Any]) -> Any:
        with self.cupy.cuda.Device(self.gpu):
            return self.cupy.asarray(array)

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.get())

    def joined(self, vectors: list[Any]) -> Any:
        with self.cupy.cuda.Device(self.gpu):
            return self.cupy.concatenate(vectors)


class PyTorch(NumPy):
    def __init__(self, tensor: Any) -> None:
        self.torch = sys.modules["torch"]
        self.device = tensor.device
        if self.device.type not in ("cpu", "cuda") or tensor.layout != self.torch.strided:
            raise InputError(f"a {tensor.layout} tensor on {self.device} cannot be read; use .to_dense() or .cpu()")
        self.gpu = self.device.index if tensor.is_cuda else None
        self.stream = self.torch.cuda.current_stream(self.gpu).cuda_stream if tensor.is_cuda else 0

    def readable(self, x: Any, name: str) -> tuple[Any, bool]:
        torch = self.torch
        if x.is_complex() or x.is_quantized:
            raise _not_real(name, x.dtype)
        tensor = x.detach().resolve_neg() if x.requires_grad or x.is_neg() else x
        is_float8 = x.is_floating_point() and x.element_size() == 1
        if is_float8 or (x.is_cuda and x.dtype not in (torch.float32, torch.float64)):
            return tensor.to(torch.float32 if x.element_size() <= 2 else torch.float64), True
        return tensor, False

    def check_writable(self, out: Any) -> None:
        if out.requires_grad:
            raise UsageError("out requires a gradient, which corr does not compute; pass out.detach()")
        _check_not_broadcast(out.shape, out.stride())

    def export(self, array: Any) -> object:
        # The same capsule as __dlpack__ gives, without the device switching that takes as long as a small job.
        return self.torch.utils.dlpack.to_dlpack(array), self.stream

    def empty(self, shape: tuple[int, ...], dtype: type[np.generic]) -> Any:
        if self.gpu is None:
            return self.torch.from_numpy(super().empty(shape, dtype))
        return self.torch.empty(shape, dtype=getattr(self.torch, dtype.__name__), device=self.device)

    def from_host(self, array: NDArray[Any]) -> Any:
        return self.torch.from_numpy(array).to(self.device)

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.cpu())

    def joined(self, vectors: list[Any]) -> Any:
        return self.torch.cat(vectors)


NUMPY = NumPy()


def is_instance(x: object, module: str, name: str) -> bool:
    """Never imports the module: if nobody has, x cannot be one of its objects."""
    return isinstance(x, getattr(sys.modules.get(module), name, ()))


def optional_module(name: str, needed_by: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        package = name.partition(".")[0]
        raise ImportError(f"{needed_by} needs {package}; pip install {package}") from error


def library_of(x: object) -> NumPy:
    if isinstance(x, np.ndarray):
        return NUMPY
    if is_instance(x, "cupy", "ndarray"):
        return CuPy(x)
    if is_instance(x, "torch", "Tensor"):
        return PyTorch(x)
    return NUMPY


def _with_masks(x: Any) -> Any:
    """``np.asarray`` would drop the masks of the arrays in a list."""
    return np.ma.stack([np.ma.asarray(_with_masks(item)) for item in x]) if _lists_masked_arrays(x) else x


def _lists_masked_arrays(x: Any) -> bool:
    if not isinstance(x, list | tuple) or not x or np.isscalar(x[0]):
        return False
    return any(isinstance(item, np.ma.MaskedArray) or _lists_masked_arrays(item) for item in x)


def _check_not_broadcast(shape: tuple[int, ...], strides: tuple[int, ...]) -> None:
    if 0 not in shape and any(length > 1 and stride == 0 for length, stride in zip(shape, strides, strict=True)):
        raise UsageError("out repeats its elements along an axis; pass an array that is not broadcast")


def _not_real(name: str, dtype: object) -> TypeError:
    return TypeError(f"{name} has dtype {dtype}, but must be a dense array of real numbers; convert it to floats")


def _not_numbers(name: str, x: object, objects: NDArray[Any]) -> TypeError:
    if objects.ndim == 0:
        return TypeError(
            f"{name} is of type {_type_of(x)}, which corr cannot read; pass an array, a data frame or a path"
        )
    for item in objects.flat:
        if not isinstance(item, numbers.Real):
            return TypeError(f"{name} holds an object of type {_type_of(item)}, but must hold real numbers or NaN")
    return _not_real(name, objects.dtype)


def _type_of(x: object) -> str:
    return f"{type(x).__module__.partition('.')[0]}.{type(x).__name__}".removeprefix("builtins.")
