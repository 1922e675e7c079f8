"""Every suite, by its name on the command line. A function's docstring is the caption of its table."""

from collections.abc import Callable

from harness.bench import Bench, Cases
from suites import (
    batches,
    dense,
    everyday,
    field_files,
    functions,
    genetics,
    large_networks,
    methods,
    networks,
    processes,
    programs,
    r_package,
    sweep,
    transfers,
)

SUITES: dict[str, Callable[[Bench], Cases]] = {
    "gpu": dense.gpu,
    "host": dense.host,
    "bus": dense.bus,
    "transfers": transfers.transfers,
    "genetics": genetics.on_gpu,
    "linkage": genetics.against_plink,
    "dconn": field_files.dconn,
    "reading": field_files.reading,
    "cpu": dense.cpu,
    "files": processes.files,
    "small": processes.small,
    "auto": processes.auto,
    "methods": methods.on_gpu,
    "everyday": everyday.everyday,
    "tf32": everyday.tf32,
    "batches": batches.batches,
    "functions": functions.on_gpu,
    "functions-cpu": functions.on_cpu,
    "edges": networks.edges,
    "networks": large_networks.on_gpu,
    "networks-cpu": large_networks.on_cpu,
    "million": networks.million,
    "sweep": sweep.cliffs,
    "scaling": sweep.scaling,
    "methods-cpu": methods.on_cpu,
    "r": r_package.r_package,
    "tables": programs.tables,
    "pinned": programs.pinned,
    "connectome": processes.connectome,
}
