"""What a model hands to a runner, and what comes back."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np


@dataclass
class Scoring:
    """Tokens to read, and the choices to score by result key.

    For a causal model the choices are of one length, and `tokens` ends with all but their last token.
    """

    tokens: list[int]
    choices: dict[bytes, list[int]]

    @property
    def choice_length(self) -> int:
        return max(map(len, self.choices.values()))


@dataclass
class Writing:
    """Tokens to continue by at most `limit` more."""

    key: bytes
    tokens: list[int]
    limit: int


class Runner(Protocol):
    """Runs one family of architectures. It takes work lazily and yields results by key as they finish."""

    budget: int  # the tokens that it holds in memory at once

    def score(self, work: Iterable[Scoring]) -> Iterator[dict[bytes, float]]: ...

    def generate(self, work: Iterable[Writing]) -> Iterator[Mapping[bytes, list[int] | str]]: ...


def positions_depend_on_length(config: Any) -> bool:
    """Whether the model rescales every position by the longest in the pass, so that prompts must go alone."""
    rope = str(getattr(config, "rope_parameters", ""))
    return "dynamic" in rope or "longrope" in rope


def shared_length(first: list[int] | np.ndarray, second: list[int] | np.ndarray) -> int:
    """The length of the common prefix."""
    length = min(len(first), len(second))
    differences = np.flatnonzero(np.asarray(first[:length]) != np.asarray(second[:length]))
    return int(differences[0]) if len(differences) else length
