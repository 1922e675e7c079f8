"""What corr raises. Each error is also the built-in one that a NumPy user would catch."""


class Error(Exception):
    """The base of corr's errors."""


class UsageError(Error, ValueError):
    """Arguments that make no sense, alone or together."""


class InputError(Error, ValueError):
    """Data that cannot be correlated as asked."""


class GpuError(Error, RuntimeError):
    """No usable GPU, or a failed CUDA call."""


# With the bases the other way round, Dask's pickling of exceptions fails on this one.
class OutOfMemoryError(MemoryError, Error):
    """A failed allocation, or a budget that is too small."""


class ValidationError(Error, ArithmeticError):
    """With ``validate``: the result differs from the float64 reference. No file was kept."""


class DataWarning(RuntimeWarning):
    """Something to know about a result: missing cells, constant variables, repeated names, dropped observations."""
