import pandas as pd

from ehrlens.report.leaderboard import leaderboards
from ehrlens.report.terminal import scores_table


def test_best_first_with_only_the_settings_that_differ(scores):
    ask, search = leaderboards(scores)
    assert ask.metrics == ["ROUGE-1", "BERTScore", "Exact"]
    assert ask.shared == ["SmolLM2-135M-Instruct", "all_avg"]
    assert [e.settings for e in ask.entries] == [["xsep", "guided", "query demos", "2-shot", "tuned"], ["txt", "plain"]]
    assert [(e.method, e.settings) for e in search.entries] == [
        ("bm25", []),
        ("llm", ["SmolLM2-135M-Instruct", "plain"]),
    ]


def test_experiments_that_would_look_alike_are_told_apart(scores):
    base = scores[scores["experiment"] == "ask-base"]
    twins = pd.concat([base, base.assign(experiment="ask-long")])
    assert [entry.settings for entry in leaderboards(twins)[0].entries] == [["ask-base"], ["ask-long"]]
    namesakes = pd.concat([base.assign(model="a/model"), base.assign(experiment="other", model="b/model")])
    assert [entry.settings for entry in leaderboards(namesakes)[0].entries] == [["a/model"], ["b/model"]]


def test_a_row_has_intervals_gaps_and_n(scores):
    for shown in (scores, scores.convert_dtypes(), scores[scores["method"] == "bm25"]):
        (row,) = [" ".join(line.split()) for line in scores_table(shown).splitlines() if line.startswith("bm25")]
        assert row == f"bm25 35.0 [31.0, 40.0] 70.0 [66.0, 75.0] {'- ' if len(shown) > 2 else ''}12*"


def test_long_names_and_more_metrics_fit_and_stay_text(scores):
    extra = scores.head(1).assign(experiment="treqs", method="[bold]treqs", model="x" * 150, metric="execution")
    text = scores_table(pd.concat([scores, extra]))
    assert max(map(len, text.splitlines())) <= 100
    assert text.index("21.5") < text.index("[bold]treqs")
    assert "execution" in text
    assert "…" not in text


def test_no_scores():
    assert scores_table(pd.DataFrame()) == "No experiment was scored.\n"
