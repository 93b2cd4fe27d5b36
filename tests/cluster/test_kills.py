"""SIGKILL at seeded moments. EHRLENS_TEST_KILLS sets how many; 20 take about ten minutes."""

import json
import os
import random
import shutil
import signal
import subprocess
import time

import pandas as pd
import pytest
from safetensors import safe_open

ASKING = "ask-llm-HuggingFaceTB_SmolLM2-135M-Instruct-all_avg-compact-plain"
STUDY = {
    "synthetic": {"admissions": 600, "lab_rows": 400},
    "datasets": {"pool": 20, "patients": 20, "questions_per_patient": 2, "queries": 10},
    "ask": {"questions": 10, "new_tokens": 12},
    "engine": {"context": 450, "token_budget": 256},
    "tuning": {"epochs": 1, "examples_per_step": 1, "train_examples": 8, "dev_examples": 1},
    "experiments": [{"task": "ask", "method": "llm", "layout": "compact", "tuned": [False, True]}],
}
# The target, the log of the job to kill, and the files to compare.
STAGES = {
    "ingest": ("tables/lab.parquet", "logs/tables.log", "tables/*.parquet"),
    "inference": (f"runs/{ASKING}.parquet", f"logs/shards/answers/scored/{ASKING}/1-of-1.log", "runs/*.parquet"),
    "training": (f"tuned/{ASKING}-tuned", f"logs/tuned/{ASKING}-tuned.log", "tuned/*/*.safetensors"),
}


def contents(results, pattern):
    files = sorted(results.glob(pattern))
    assert files
    if files[0].suffix != ".parquet":
        return [file.read_bytes() for file in files]
    return [pd.read_parquet(file).drop(columns="seconds", errors="ignore").to_json(date_format="iso") for file in files]


def cached_keys(results):
    return [key for shard in results.glob("cache/v1/*/*.parquet") for key in pd.read_parquet(shard)["key"]]


@pytest.fixture(scope="module", autouse=True)
def saving_often():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EHRLENS_SAVE_SECONDS", "0")
        yield


@pytest.fixture(scope="module")
def whole(tmp_path_factory, ehrlens):
    """For each stage: the folder before it, and what an uninterrupted run makes of that, in how many seconds."""
    folder, found = tmp_path_factory.mktemp("kills"), {}
    (folder / "config.yaml").write_text(json.dumps(STUDY))
    before = {
        "ingest": ["synthetic"],
        "inference": [
            f"pairs/scored/{ASKING}.parquet",
            f"pairs/tuning/{ASKING}-tuned.parquet",
            "records/all_avg.parquet",
        ],
    }
    for stage, (target, _, pattern) in STAGES.items():
        if stage in before:
            ehrlens(folder, "run", *before[stage])
        shutil.copytree(folder / "results", folder / stage)
        ehrlens(folder, "run", target)
        seconds = json.loads((folder / f"results/origins/{target}.json").read_text())["seconds"]
        if stage == "inference":
            seconds = json.loads(next(folder.glob("results/origins/shards/**/*.json")).read_text())["seconds"]
        found[stage] = contents(folder / "results", pattern), seconds
    return folder, found


@pytest.mark.parametrize("point", range(int(os.environ.get("EHRLENS_TEST_KILLS", 3))))
def test_the_same_command_finishes_a_killed_run(point, whole, ehrlens, command):
    stage = list(STAGES)[point % len(STAGES)]
    (folder, found), (target, log, pattern) = whole, STAGES[stage]
    results, (expected, seconds) = folder / "results", found[stage]
    shutil.rmtree(results)
    shutil.copytree(folder / stage, results)

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "run", target], cwd=folder, start_new_session=True, **quiet) as run:
        while not (results / log).exists():
            assert run.poll() is None
            time.sleep(0.01)
        time.sleep(seconds * random.Random(point).uniform(0.1, 0.95))
        os.killpg(run.pid, signal.SIGKILL)
    saved_step = 0
    for checkpoint in results.glob("cache/training/*.safetensors"):
        with safe_open(checkpoint, "pt") as tensors:
            saved_step = int(tensors.get_tensor("done"))
    finished = not any(results.glob(".snakemake/locks/*")) or (results / f"origins/{target}.json").exists()
    print(f"{stage}: {len(cached_keys(results))} results and {saved_step} steps were saved; finished: {finished}")

    ehrlens(folder, "run", target)
    assert contents(results, pattern) == expected
    keys = cached_keys(results)
    assert len(keys) == len(set(keys))  # nothing that was saved was computed again
    if stage == "training" and not finished:
        assert f"from step {saved_step} " in (results / log).read_text()
