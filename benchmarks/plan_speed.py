"""Time `ask` and `search` with the model loaded, on a large synthetic cohort."""

import argparse
import json
import resource
import time
from pathlib import Path

import numpy as np

import ehrlens
from ehrlens.tables.synthetic.cohort import write_cohort

ABOUT_ONE_PATIENT = [
    "what drugs did patient {} get?",
    "what is the age and primary disease of patient {}?",
    "what was the creatinine of patient {}?",
    "which labs were abnormal for patient {}?",
    "did patient {} get heparin?",
]
ABOUT_COHORTS = [
    "how many women over 70 are on warfarin?",
    "how many patients had a lactate over 4?",
    "what is the average age of patients with sepsis?",
    "what is the route of furosemide?",
]


def timed(patients, task, questions):
    seconds = []
    for question in questions:
        start = time.perf_counter()
        result = patients.result(task, question)
        if result.status != "abstained":  # those are quick, and would flatter the figures
            seconds.append(time.perf_counter() - start)
    median, high, most = np.percentile(seconds, [50, 90, 100])
    print(
        f"{task}: {len(seconds)} questions, median {median:.2f} s, 90th percentile {high:.2f} s, longest {most:.2f} s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the cohort and its tables, which a second run reuses")
    parser.add_argument("--admissions", type=int, default=60_000)
    parser.add_argument("--lab-rows", type=int, default=475, help="for each admission; MIMIC-III has about 475")
    options = parser.parse_args()
    raw = options.folder / f"raw-{options.admissions}-{options.lab_rows}"
    if not raw.exists():
        write_cohort(raw, options.admissions, lab_rows=options.lab_rows)
    patients = ehrlens.connect(mimic=raw, results=options.folder / "results")
    start = time.perf_counter()
    patients.result("search", "women with sepsis on heparin and lactate over 2")
    print(f"first question, which reads the tables' values: {time.perf_counter() - start:.1f} s")

    lines = (Path(__file__).parent / "questions/held-out.jsonl").read_text(encoding="utf-8").splitlines()
    timed(patients, "search", [json.loads(line)["question"] for line in lines])
    ids = patients.db.sql("SELECT subject_id FROM demographic USING SAMPLE 8 (reservoir, 0)").fetchall()
    timed(patients, "ask", [text.format(patient) for (patient,) in ids for text in ABOUT_ONE_PATIENT] + ABOUT_COHORTS)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB")


if __name__ == "__main__":
    main()
