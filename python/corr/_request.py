"""From a call's inputs and keywords to the options of the library's request."""

from typing import Any

import numpy as np

from corr import _core
from corr._inputs import are_several, read_input
from corr._keywords import OPTIONS, OWN, Keywords, Option, as_typed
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
        reading = Reading("x", keywords, used)
        self.members = [read_input(member, reading) for member in x] if are_several(x) else [read_input(x, reading)]
        self.x = self.members[0]
        self.y = None if y is None else read_input(y, Reading("y", keywords, used))
        self._inputs = self.members if self.y is None else [*self.members, self.y]
        self._names_observations = not _LOOK_AT_OBSERVATIONS.isdisjoint(keywords)
        # What stands in for files such as those of weights and regressors.
        self._companions: dict[str, Variables] = {}

        self.options: dict[str, object] = {}
        for name, value in keywords.items():
            if name not in used or self._also_serves_a_file(name):
                self._set(name, value)
        if len(self._inputs) > 1:
            self._check_places()
        self._set_data()

    def _also_serves_a_file(self, name: str) -> bool:
        paths = [variables.data for variables in self._inputs if isinstance(variables.data, str)]
        return bool(paths) and (name == "by" or (name == "layer" and paths[-1].lower().endswith(".h5ad")))

    def _set(self, name: str, value: Any) -> None:
        option = OPTIONS.get(name)
        if option is None:
            if name in OWN and OWN[name].step == "read" and value is not False:
                about = OWN[name.removeprefix("with_")].help
                raise UsageError(f"{name}={value!r} finds nothing to apply to here ({about}); leave it out")
        elif option.takes == "data":
            self._companions[name] = _read_companion(option, value)
        elif (typed := as_typed(option, self._without_mask(option, value))) is not None:
            self.options[name] = typed

    def _without_mask(self, option: Option, value: Any) -> Any:
        """Where a list of names is expected, an array of truth values picks them."""
        if (
            option.takes != "list"
            or option.step != "prepare"
            or not hasattr(value, "__len__")
            or isinstance(value, str)
        ):
            return value
        if not (len(value) > 0 and isinstance(next(iter(value)), bool | np.bool_)):
            return value
        side = self.y if option.name.startswith("with_") and self.y is not None else self.x
        labels = side.observations if option.name == "observations" else side.labels
        if labels is None:
            return np.flatnonzero(value)
        if len(labels) != len(value):
            raise UsageError(f"{option.name} has {len(value)} truth values, but there are {len(labels)} to choose from")
        return [label for label, chosen in zip(labels, value, strict=True) if chosen]

    def _check_places(self) -> None:
        for other in self._inputs[1:]:
            if other.library.gpu != self.x.library.gpu:
                name = "y" if other is self.y else "another of its members"
                raise UsageError(f"x is {_place(self.x)} but {name} is {_place(other)}; move one to the other")

    def _set_data(self) -> None:
        aligns = self.y is not None and self._settle_matching(self.x, self.y)
        # pandas' default index stands for no labels, unless it meets other labels that it has to be aligned with.
        positions_count = bool(self._companions) and any(
            _has_integer_labels(variables) for variables in (*self._inputs, *self._companions.values())
        )
        members = tuple(self._data(member, aligns or positions_count) for member in self.members)
        self.options["input"] = members
        if self.y is not None:
            self.options["with"] = self._data(self.y, aligns or positions_count)
        for name, companion in self._companions.items():
            self.options[name] = self._data(companion, positions_count)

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


def _read_companion(option: Option, value: Any) -> Variables:
    variables = read_input(value, Reading(option.name))
    return variables


def _has_integer_labels(variables: Variables) -> bool:
    labels = variables.observations
    return (
        variables.family == "pandas" and labels is not None and labels.dtype.kind in "iu" and not are_positions(labels)
    )


def _place(variables: Variables) -> str:
    return "in host memory" if variables.library.gpu is None else f"on GPU {variables.library.gpu}"
