"""Between Dask's arrays and plain graphs. With ``array.query-planning`` its arrays lack the usual ways for this."""

from typing import Any

import dask.array as da
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph


def delayed_panels(array: Any) -> list[Any]:
    """The chunks of an array that is cut only into rows."""
    if hasattr(array, "to_delayed"):
        return list(array.to_delayed()[:, 0])
    keys = [key for (key,) in array.__dask_keys__()]
    name = keys[0][0]
    graph = HighLevelGraph.from_collections(name, dict(array.__dask_graph__()))
    return [Delayed(key, graph, layer=name) for key in keys]


def array_of(name: str, tasks: dict[Any, Any], inputs: list[Any], chunks: tuple[Any, Any], meta: Any) -> Any:
    """The tasks' keys are (name, i, j), and they may use the keys of the input arrays."""
    if hasattr(inputs[0], "to_delayed"):
        return da.Array(HighLevelGraph.from_collections(name, tasks, dependencies=inputs), name, chunks, meta=meta)
    graph = {key: task for array in inputs for key, task in array.__dask_graph__().items()}
    # How Dask itself makes such an array of finished chunks.
    from_graph, _ = inputs[0].__dask_postpersist__()
    return from_graph(graph | tasks, meta, chunks, list(tasks), name)
