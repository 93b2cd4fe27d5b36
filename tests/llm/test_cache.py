import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ehrlens.errors import InputError
from ehrlens.llm import load, shards
from ehrlens.llm.checkpoint import Checkpoint
from ehrlens.llm.packed import PackedRunner

PROMPTS = ["The patient has a fever.", "Is the patient on warfarin?"]
CHOICES = [" Yes", " No"]


def test_a_cached_run_never_loads_the_weights(tiny, tmp_path, monkeypatch):
    first = load(tiny("llama"), cache=tmp_path / "cache")
    scores, texts = first.score(PROMPTS, CHOICES), first.generate(PROMPTS, 5)
    monkeypatch.delattr(Checkpoint, "load_network")
    second = load(shutil.copytree(tiny("llama"), tmp_path / "moved"), cache=tmp_path / "cache")
    np.testing.assert_array_equal(second.score(PROMPTS[::-1], CHOICES[::-1]), scores[::-1, ::-1])
    assert second.generate(PROMPTS, 5) == texts


def test_only_new_prompts_are_computed(tiny, tmp_path, tokens_read):
    model = load(tiny("llama"), cache=tmp_path)
    model.score(PROMPTS, CHOICES)
    model.score([*PROMPTS, "a"], CHOICES)
    assert tokens_read[1:] == [2]


@pytest.mark.parametrize(
    ("loading", "call"),
    [
        ({"dtype": "bfloat16"}, {}),
        ({"four_bit": True}, {}),
        ({"template": "Q: {prompt}"}, {}),
        ({"context": 100}, {}),
        ({}, {"chat": False}),
        ({}, {"max_new_tokens": 3}),
    ],
)
def test_each_setting_is_in_the_key(loading, call, tiny, tmp_path):
    for changed_loading, changed_call in [({}, {}), (loading, call)]:
        model = load(tiny("llama"), **{"dtype": "float32", "cache": tmp_path} | changed_loading)
        model.generate(PROMPTS, **{"max_new_tokens": 2, "chat": True} | changed_call)
    assert len(list(tmp_path.rglob("*.parquet"))) == 2


def test_new_weights_in_the_same_folder_are_another_model(tiny, tmp_path):
    folder = shutil.copytree(tiny("llama"), tmp_path / "model")
    before = load(folder, "float32", cache=tmp_path).score(PROMPTS, CHOICES)
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-64] + bytes(64))
    assert not np.allclose(load(folder, "float32", cache=tmp_path).score(PROMPTS, CHOICES), before)


@pytest.mark.parametrize("damage", [lambda _: b"", lambda old: old[:-9], lambda old: old[:60] + bytes(8) + old[68:]])
def test_a_damaged_shard_is_recomputed(damage, tiny, tmp_path, tokens_read):
    model = load(tiny("llama"), cache=tmp_path)
    scores = model.score(PROMPTS, CHOICES)
    [shard] = tmp_path.rglob("*.parquet")
    shard.write_bytes(damage(shard.read_bytes()))
    for _ in range(2):
        np.testing.assert_array_equal(model.score(PROMPTS, CHOICES), scores)
    assert len(tokens_read) == 2


def test_work_done_before_an_error_is_kept(tiny, tmp_path):
    model = load(tiny("llama"), cache=tmp_path, token_budget=8)
    with pytest.raises(InputError, match="context"):
        model.score([*PROMPTS, "z" * 999], CHOICES)
    assert list(tmp_path.rglob("*.parquet"))


def test_results_are_saved_while_the_run_goes_on(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SAVE_SECONDS", 0)
    load(tiny("llama"), cache=tmp_path, token_budget=4).score(PROMPTS, CHOICES)
    assert len(list(tmp_path.rglob("*.parquet"))) == 2


def test_two_processes_share_a_folder(tmp_path):
    script = (
        "import pathlib, runpy, sys\n"
        "store = runpy.run_path(sys.argv[1])['Shards'](pathlib.Path(sys.argv[2]), {})\n"
        "for number in range(int(sys.argv[3]), 100, 2):\n"
        "    store.add({bytes([number]): number}); store.save(); store.find(set())\n"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, shards.__file__, tmp_path, start]) for start in "01"]
    assert [writer.wait() for writer in writers] == [0, 0]
    expected = {bytes([number]): number for number in range(100)}
    assert shards.Shards(tmp_path, {}).find(set(expected)) == expected


def test_a_cache_that_cannot_be_written(tiny, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write to the model cache"):
        load(tiny("llama"), cache=tmp_path / "file").score(PROMPTS, CHOICES)


@pytest.mark.parametrize("stop", [2, 5, 9])
def test_an_interrupted_run_gives_the_very_same_bfloat16_scores(stop, tiny, tmp_path, tokens_read, monkeypatch):
    prompts = [f"{record} {'has a fever, ' * 9}{question}?" for record in range(12) for question in range(4)]
    whole = load(tiny("llama"), "bfloat16", token_budget=100).score(prompts, CHOICES)
    passes, read = len(tokens_read), PackedRunner._read

    def interrupted(*arguments):
        if len(tokens_read) >= passes + stop:
            raise KeyboardInterrupt
        return read(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PackedRunner, "_read", interrupted)
        load(tiny("llama"), "bfloat16", token_budget=100, cache=tmp_path).score(prompts, CHOICES)
    resumed = load(tiny("llama"), "bfloat16", token_budget=100, cache=tmp_path).score(prompts, CHOICES)
    np.testing.assert_array_equal(resumed, whole)


def test_a_shard_with_no_seconds_opens(tmp_path):
    store = shards.Shards(tmp_path, {})
    store.add({b"key": 1.5}, 2.0)
    store.save()
    [path] = tmp_path.rglob("*.parquet")
    pd.read_parquet(path)[["key", "value"]].to_parquet(path)
    assert shards.Shards(tmp_path, {}).find({b"key"}) == {b"key": 1.5}


def test_other_models_results_are_remembered(tmp_path):
    computed = []

    def lengths(texts):
        computed.extend(texts)
        return [[len(text)] for text in texts]

    assert shards.remembered(tmp_path, dict, ["a", "bb", "a"], lengths) == [[1], [2], [1]]
    assert shards.remembered(tmp_path, dict, ["ccc", "bb"], lengths) == [[3], [2]]
    assert computed == ["a", "bb", "ccc"]
