"""An experiment is one frozen record of settings. It names its outputs."""

import re
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

from ehrlens.errors import InputError

# For each method: the tasks it does, and the settings that apply to it.
METHODS = {
    "llm": (("ask", "search"), ("model", "features", "layout", "instruction")),
    "bm25": (("search",), ("features", "layout")),
    "dense": (("search",), ("features", "layout")),
    "plan": (("ask", "search"), ()),
}


@dataclass(frozen=True)
class Experiment:
    task: str
    method: str
    model: str | None = None
    features: str | None = None
    layout: str | None = None
    instruction: str | None = None
    demos: str = "none"
    shots: int = 0
    tuned: bool = False

    @property
    def name(self) -> str:
        model = re.sub(r"[^\w.-]+", "_", self.model or "", flags=re.ASCII).strip("_.")[-80:]
        return "-".join(filter(None, [self.task, self.method, model, self.features, self.layout, self.instruction]))

    def first_stage(self, method: str) -> "Experiment":
        """The retrieval whose candidates this experiment re-ranks."""
        return Experiment("search", method, features=self.features, layout=self.layout)

    def settings(self) -> dict[str, Any]:
        return {**asdict(self), "experiment": self.name}


def expand(grids: list[dict[str, Any]], defaults: dict[str, Any]) -> dict[str, Experiment]:
    """Every combination in each grid, by name. Settings that a grid leaves out come from `defaults`."""
    experiments: dict[str, Experiment] = {}
    for grid in grids:
        options = {key: value if isinstance(value, list) else [value] for key, value in grid.items()}
        for values in product(*options.values()):
            chosen = defaults | dict(zip(options, values, strict=True))
            tasks, settings = METHODS[chosen["method"]]
            if chosen["task"] not in tasks:
                raise InputError(f"experiments: the method {chosen['method']} cannot do the task {chosen['task']}.")
            experiment = Experiment(chosen["task"], chosen["method"], **{key: chosen[key] for key in settings})
            if experiments.setdefault(experiment.name, experiment) != experiment:
                raise InputError(f"experiments: two models would both write to {experiment.name}. Rename one's folder.")
        if unused := grid.keys() - {"task", "method"} - {key for m in options["method"] for key in METHODS[m][1]}:
            raise InputError(f"experiments: {min(unused)} does not apply to the method {options['method'][0]}.")
    return experiments
