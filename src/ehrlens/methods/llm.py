"""Prompt a language model with a record: to extract an answer, or to judge whether the record fits a query."""

from collections.abc import Callable, Iterable
from itertools import islice
from math import ceil

import pandas as pd
from tqdm import tqdm

from ehrlens.llm import Model
from ehrlens.records.features import each_record
from ehrlens.records.shortening import fit

# Questions are given room in steps, so that another sample of them seldom changes a record and misses the cache.
QUESTION_ROOM_STEP = 96
SEAM_TOKENS = 8  # parts may take a few more tokens joined than apart
RECORDS_AT_ONCE = 256


def prompt(instruction: str, record: str, question: str, closing: str) -> str:
    """The record comes before the question, so that the engine reads it once for all its questions."""
    return f"{instruction}\n\nPatient record:\n{record}\n\nQuestion: {question}\n{closing}"


def _ask_each(
    model: Model,
    pairs: pd.DataFrame,
    stored: pd.DataFrame,
    layout: str,
    wording: tuple[str, str],
    answer_tokens: int,
    run: Callable[[list[str]], Iterable],
) -> pd.DataFrame:
    """`pairs` (`question`, `hadm_id`) with the model's `output` for each, and whether its record was `shortened`."""
    instruction, closing = wording
    longest = max(map(model.count_tokens, pairs["question"].unique()))
    budget = model.room() - model.count_tokens(prompt(instruction, "", "", closing)) - SEAM_TOKENS
    budget -= ceil(longest / QUESTION_ROOM_STEP) * QUESTION_ROOM_STEP + (
        0 if model.is_encoder_decoder else answer_tokens
    )

    needed = stored[stored["hadm_id"].isin(pairs["hadm_id"])]
    records, done = each_record(needed), []
    with tqdm(total=len(needed), desc="records", disable=len(needed) <= RECORDS_AT_ONCE) as progress:
        while some := dict(islice(records, RECORDS_AT_ONCE)):
            fitted = {hadm_id: fit(record, layout, budget, model.count_tokens) for hadm_id, record in some.items()}
            part = pairs[pairs["hadm_id"].isin(fitted)]
            texts, shortened = zip(*(fitted[hadm_id] for hadm_id in part["hadm_id"]), strict=True)
            prompts = [prompt(instruction, *pair, closing) for pair in zip(texts, part["question"], strict=True)]
            done.append(part.assign(output=list(run(prompts)), shortened=shortened))
            progress.update(len(some))
    return pd.concat(done).loc[pairs.index]


def extract(
    model: Model, items: pd.DataFrame, stored: pd.DataFrame, layout: str, wording: tuple[str, str], new_tokens: int
) -> pd.DataFrame:
    """Answer each item from its admission's record. `wording` is the prompt's instruction and its closing line."""

    def generate(prompts: list[str]) -> list[str]:
        return [text.strip() for text in model.generate(prompts, new_tokens, chat=True)]

    answers = _ask_each(model, items[["id", "question", "hadm_id"]], stored, layout, wording, new_tokens, generate)
    return answers.drop(columns="question").rename(columns={"output": "answer"})


def rerank(
    model: Model,
    queries: pd.DataFrame,
    first_stage: pd.DataFrame,
    stored: pd.DataFrame,
    layout: str,
    wording: tuple[str, str],
    candidates: int,
) -> pd.DataFrame:
    """Order each query's first `candidates` by the log-odds of Yes against No. The rest follow as they were."""

    def log_odds(prompts: list[str]) -> Iterable[float]:
        scores = model.score(prompts, ["Yes", "No"], chat=True)
        return scores[:, 0] - scores[:, 1]

    ranking = first_stage[["id", "hadm_id"]].merge(queries[["id", "question"]], on="id")
    position = ranking.groupby("id").cumcount()
    judged = _ask_each(model, ranking[position < candidates], stored, layout, wording, 1, log_odds)
    below_the_judged = ranking["id"].map(judged.groupby("id")["output"].min()) - position
    ranking["score"] = judged["output"].combine_first(below_the_judged)
    ranking["shortened"] = judged["shortened"].astype("boolean")
    return ranking.drop(columns="question").sort_values(["id", "score"], ascending=[True, False], kind="stable")
