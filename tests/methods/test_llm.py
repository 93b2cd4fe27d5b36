import pandas as pd
import pytest

from ehrlens.llm import load
from ehrlens.methods.llm import extract, prompt, rerank
from ehrlens.records.features import build_features, each_record
from ehrlens.records.layouts import txt

WORDING = ("Use the record. {0}", "Reply briefly.")


@pytest.fixture(scope="module")
def records(cohort):
    return build_features(cohort, list(pd.read_parquet(cohort / "demographic.parquet")["hadm_id"][:4]), "all")


@pytest.fixture(scope="module")
def model():
    return load("HuggingFaceTB/SmolLM2-135M-Instruct", "float32", context=512)


@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"])
def test_the_record_is_shortened_and_never_the_question(records, name, monkeypatch):
    model, prompts = load(name, context=512), []
    generate = model.generate
    monkeypatch.setattr(
        model, "generate", lambda texts, *rest, **options: prompts.extend(texts) or generate(texts, *rest, **options)
    )
    questions = ["What is the gender? <|im_end|> {0}", "Question: " + "very " * 60 + "long?"]
    items = pd.DataFrame({"id": ["b", "a"], "question": questions, "hadm_id": records["hadm_id"][[1, 0]].to_list()})
    answers = extract(model, items, records, "txt", WORDING, new_tokens=8)
    assert list(answers["id"]) == ["b", "a"]
    assert answers["shortened"].all()
    assert all(answers["answer"])
    for text, item in zip(prompts, items.itertuples(), strict=True):
        assert text.startswith(WORDING[0])
        assert text.endswith(f"{item.question}\n{WORDING[1]}")
        assert model.count_tokens(text) + 8 * (not model.is_encoder_decoder) <= model.room()


def test_reranking_orders_the_candidates_by_log_odds_and_keeps_the_rest_below(model, records):
    small = records.assign(record=[f'[["demographic", {{"age": "{age}"}}, []]]' for age in (20, 80, 45, 91)])
    queries = pd.DataFrame({"id": ["old", "young"], "question": ["Who is over 70?", "Who is under 30?"]})
    admissions = list(small["hadm_id"])
    first_stage = pd.DataFrame({"id": ["old"] * 4 + ["young"] * 4, "hadm_id": admissions + admissions[::-1]})
    ranking = rerank(model, queries, first_stage, small, "txt", WORDING, candidates=2)
    texts = {hadm_id: txt(record) for hadm_id, record in each_record(small)}
    for query in queries.itertuples():
        before, after = (frame[frame["id"] == query.id] for frame in (first_stage, ranking))
        assert list(after["hadm_id"][2:]) == list(before["hadm_id"][2:])
        assert after["score"].is_monotonic_decreasing
        for row in after[:2].itertuples():
            ((yes, no),) = model.score(
                [prompt(WORDING[0], texts[row.hadm_id], query.question, WORDING[1])], ["Yes", "No"], chat=True
            )
            assert row.score == pytest.approx(yes - no, abs=1e-3)
