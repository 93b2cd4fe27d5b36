"""Prompt a model with a record: to describe it, to extract an answer, or to judge whether it fits a query."""

from collections.abc import Callable, Iterable

import pandas as pd

from ehrlens.llm import Model
from ehrlens.methods.llm.prompts import Style, write_prompts


def _run(
    model: Model,
    pairs: pd.DataFrame,
    stored: pd.DataFrame,
    style: Style,
    output: str,
    run: Callable[[list[str]], Iterable],
) -> pd.DataFrame:
    lots = write_prompts(model, pairs, "scored", stored, style)
    done = [lot[["id", "hadm_id", "shortened"]].assign(**{output: list(run(list(lot["prompt"])))}) for lot in lots]
    return pd.concat(done).sort_index()


def extract(model: Model, pairs: pd.DataFrame, stored: pd.DataFrame, style: Style) -> pd.DataFrame:
    """An `answer` for each scored pair."""

    def generate(prompts: list[str]) -> list[str]:
        return [text.strip() for text in model.generate(prompts, style.answer_tokens, chat=True)]

    return _run(model, pairs, stored, style, "answer", generate)


def judge(model: Model, pairs: pd.DataFrame, stored: pd.DataFrame, style: Style) -> pd.DataFrame:
    """A `score` for each scored pair: the log-odds of the first choice against the second."""

    def log_odds(prompts: list[str]) -> Iterable[float]:
        scores = model.score(prompts, style.choices, chat=True)
        return scores[:, 0] - scores[:, 1]

    return _run(model, pairs, stored, style, "score", log_odds)


def describe(model: Model, pairs: pd.DataFrame, stored: pd.DataFrame, style: Style) -> pd.DataFrame:
    """`pairs` of every role, with the model's own `description` of what the record says about the question."""
    alone = pairs.assign(role="scored", demos=[()] * len(pairs))
    descriptions = extract(model, alone, stored, style)["answer"]
    return pairs.assign(description=descriptions.str.split().str.join(" "))
