"""The workflow on a real SLURM whose node has no network."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

STUDY = {
    "synthetic": {"admissions": 20, "lab_rows": 5},
    "datasets": {"patients": 8, "questions_per_patient": 2, "queries": 10},
    "ask": {"questions": 4, "new_tokens": 6, "shards": 2},
    "search": {"queries": 2},
    "engine": {"context": 400},
    "bertscore": {"model": None},
    "experiments": [{"task": "ask", "method": "llm"}, {"task": "search", "method": "bm25"}],
}


@pytest.mark.skipif(not shutil.which("slurmd") or os.geteuid(), reason="needs root and Debian's SLURM packages")
def test_slurm_gives_the_scores_of_a_local_run(tmp_path, ehrlens, command):
    (tmp_path / "config.yaml").write_text(json.dumps(STUDY))
    ehrlens(tmp_path, "run", "--config", "results=local")
    ehrlens(tmp_path, "run", "download")

    quick = ["--slurm-init-seconds-before-status-checks", "6", "--latency-wait", "3", "--retries", "0"]
    then_list_jobs = ["bash", "-c", '"$@" && scontrol --oneliner show jobs >jobs.txt', "-"]
    cluster = [Path(__file__).with_name("one-node-slurm"), *then_list_jobs]
    done = subprocess.run(
        [*cluster, *command, "run", "--profile", "slurm", *quick],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr

    local, remote = (pd.read_parquet(tmp_path / name / "scores.parquet") for name in ("local", "results"))
    pd.testing.assert_frame_equal(remote, local)
    jobs = (tmp_path / "jobs.txt").read_text().splitlines()
    on_gpus = [re.search(r"Comment=rule_(\w+?)_wildcards", job)[1] for job in jobs if "gres:gpu" in job]
    assert on_gpus == ["extract", "extract"]
    assert len(jobs) > 8
    assert not any("TimeLimit=UNLIMITED" in job or "MinMemoryNode=0" in job for job in jobs)
