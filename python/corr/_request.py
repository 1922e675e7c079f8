"""From a call's inputs and keywords to the options of the library's request."""

from typing import Any

from corr import _core, _stand_ins
from corr._inputs import Dataset, are_several, read_input
from corr._keywords import ALL, OPTIONS, OWN, Keywords, as_typed, is_path
from corr._libraries import is_instance
from corr._names import are_positions, are_surely_equal, are_surely_unique, names_of
from corr._variables import Reading, Variables
from corr.errors import UsageError

# Writing out a million dates takes longer than correlating them, so it is done only for these, and to match inputs.
_LOOK_AT_OBSERVATIONS = {name for name, option in OPTIONS.items() if option.step == "prepare"} | {"window"}
_LOOK_AT_OBSERVATIONS -= {"normalize", "variables", "query", "min_nonzero", "max_missing", "top_variance"}


class Request:
    """`options` is what _core.Call takes."""

    def __init__(self, x: Any, y: Any, keywords: Keywords) -> None:
        self.keywords = keywords
        self.warnings: list[str] = []
        used: set[str] = set()
        reading = Reading("x", keywords, used, y is not None)
        self.is_list = are_several(x)
        self._paths = [str(member) for member in x] if self.is_list and all(map(is_path, x)) else None
        self.members = [read_input(member, reading) for member in x] if self.is_list else [read_input(x, reading)]
        self.x = self.members[0]
        self.y = None if y is None else read_input(y, Reading("y", keywords, used, has_partner=True))
        self._inputs = self.members if self.y is None else [*self.members, self.y]
        self._names_observations = not _LOOK_AT_OBSERVATIONS.isdisjoint(keywords)
        # What stands in for files such as those of weights and regressors.
        self._companions: dict[str, Variables] = {}

        self.options: dict[str, object] = {}
        for name, value in keywords.items():
            if name not in used or self._also_serves_a_file(name):
                self._set(name, value)
        # The GPU that holds the data, if any.
        self.gpu = self._shared_place() if len(self._inputs) > 1 else self.x.library.gpu
        self._set_data()

    def labels_of_members(self, count: int) -> Any:
        labels = self._paths if self.is_list else self.x.members
        return labels if labels is not None and len(labels) == count else range(count)

    def _also_serves_a_file(self, name: str) -> bool:
        if name not in ("by", "layer"):
            return False
        served = self.members if f"with_{name}" in self.keywords else self._inputs
        paths = [variables.data.lower() for variables in served if isinstance(variables.data, str)]
        return bool(paths) if name == "by" else any(path.endswith(".h5ad") for path in paths)

    def _set(self, name: str, value: Any) -> None:
        if ALL[name].step == "read" and not name.startswith("with_") and value is not False:
            self._refuse_late_reading(name)
        option = OPTIONS.get(name)
        if option is None:
            if name in OWN and OWN[name].step == "read" and value is not False:
                about = OWN[name.removeprefix("with_")].help
                raise UsageError(f"{name}={value!r} finds nothing to apply to here ({about}); leave it out")
        elif option.takes == "data":
            self._companions[name] = _stand_ins.read_companion(name, value, self.keywords)
        else:
            if name == "observations" or name in _stand_ins.LISTS_OF_VARIABLES:
                side = self.y if name.startswith("with_") and self.y is not None else self.x
                value = _stand_ins.with_truth_values_as_names(name, value, side)
            if (typed := as_typed(option, value)) is not None:
                self.options[name] = typed

    def _refuse_late_reading(self, name: str) -> None:
        if all(isinstance(variables.owner, Dataset) for variables in self._inputs):
            raise UsageError(f"x has been read already; give {name} to corr.read instead")
        if name == "index" and any(isinstance(variables.data, str) for variables in self._inputs):
            raise UsageError("index is for frames and Parquet; for a text table give row_labels, or else leave it out")

    def _shared_place(self) -> int | None:
        placed = [variables for variables in self._inputs if not variables.goes_with_any_place] or self._inputs
        for other in placed[1:]:
            if other.library.gpu != placed[0].library.gpu:
                name = "y" if other is self.y else "another of its members"
                raise UsageError(f"x is {_place(placed[0])} but {name} is {_place(other)}; move one to the other")
        return placed[0].library.gpu

    def _set_data(self) -> None:
        aligns = self.y is not None and self._settle_matching(self.x, self.y)
        # pandas' default index stands for no labels, unless it meets other labels that it has to be aligned with.
        positions_count = bool(self._companions) and (
            any(_are_integer_labels(variables.observations) for variables in self._inputs)
            or any(
                _are_integer_labels(table.observations if table.is_series else table.labels)
                for table in self._companions.values()
            )
        )
        positions_count = positions_count or self._positions_label_windows()
        members = tuple(self._data(member, aligns or positions_count) for member in self.members)
        self.options["input"] = members
        if self.y is not None:
            self.options["with"] = self._data(self.y, aligns or positions_count)
        for name, companion in self._companions.items():
            self.options[name] = _companion_data(companion, positions_count)

    def _positions_label_windows(self) -> bool:
        """As names they tell which observations were dropped. Other labels would no longer be paired by position."""
        if "window" not in self.keywords or "output" not in self.keywords or self.y is not None:
            return False
        # A range such as 0-4 needs an input without names.
        has_ranges = "-" in str(self.options.get("observations", ""))
        tables = self._companions.values()
        return not has_ranges and all(
            callable(table.data) and table.labels is None and table.observations is None for table in tables
        )

    def _settle_matching(self, x: Variables, y: Variables) -> bool:
        """Returns whether two pandas indexes have to be aligned."""
        if not (callable(x.data) and callable(y.data)):
            self._names_observations = True
            return False
        if x.observations is None or y.observations is None or are_surely_equal(x.observations, y.observations):
            return False
        if x.joins and y.joins:
            self._names_observations = True
            return x.family == y.family == "pandas"
        if names_of(x.observations) != names_of(y.observations):
            self.warnings.append(
                "the coordinates of the observations differ between x and y, which are paired by position; "
                "give dim= to join them by their coordinates"
            )
        y.observations = None
        return False

    def _data(self, variables: Variables, positions_count: bool) -> str | _core.Source:
        if not callable(variables.data):
            return variables.data
        labels, observations = variables.labels, variables.observations
        if labels is None and observations is None:
            return variables.data([], [])
        if are_positions(observations) and not positions_count:
            observations = None
        if observations is not None and not self._names_observations and are_surely_unique(observations):
            observations = None
        return variables.data([] if are_positions(labels) else names_of(labels), names_of(observations))


def _companion_data(table: Variables, positions_count: bool) -> str | _core.Source:
    if not callable(table.data):
        return table.data
    # A table has the observations down its rows, and one column has them across.
    keeps_rows = not are_positions(table.labels) or (positions_count and not table.is_series)
    keeps_columns = not are_positions(table.observations) or (positions_count and table.is_series)
    return table.data(
        names_of(table.labels if keeps_rows else None), names_of(table.observations if keeps_columns else None)
    )


def _are_integer_labels(labels: Any) -> bool:
    return is_instance(labels, "pandas", "Index") and labels.dtype.kind in "iu" and not are_positions(labels)


def _place(variables: Variables) -> str:
    return "in host memory" if variables.library.gpu is None else f"on GPU {variables.library.gpu}"
