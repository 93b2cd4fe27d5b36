"""Write a synthetic cohort of any size."""

from numbers import Integral
from pathlib import Path

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from ehrlens.errors import InputError
from ehrlens.tables.synthetic.care import draw_diagnoses, draw_prescriptions, draw_procedures
from ehrlens.tables.synthetic.draws import Rows, take, vocabulary
from ehrlens.tables.synthetic.labs import draw_labs
from ehrlens.tables.synthetic.people import draw_people
from ehrlens.tables.synthetic.raw_files import NAMES, RawFile, raw_files

_ROWS_A_CHUNK = 500_000
_MOST_ADMISSIONS = 10_000_000
_MOST_LAB_ROWS = 100_000


def write_cohort(folder: Path | str, admissions: int = 200, seed: int = 0, lab_rows: int = 60) -> None:
    """Write raw MIMIC-III files and `id2name.csv` to `folder`. The same arguments give the same bytes.

    `lab_rows` is the mean number of lab rows an admission; prescriptions grow with it.
    """
    _require_whole("admissions", admissions, 1, _MOST_ADMISSIONS)
    _require_whole("seed", seed, 0, 2**64 - 1)
    _require_whole("lab_rows", lab_rows, 1, _MOST_LAB_ROWS)
    try:
        with raw_files(Path(folder)) as files:
            _write_dictionaries(files)
            _write_patients(files, np.random.default_rng(seed), admissions, lab_rows)
    except OSError as error:
        raise InputError(f"Cannot write the synthetic cohort to {folder}: {error.strerror or error}.") from error


def _require_whole(name: str, value: int, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(
            f"The synthetic cohort's {name} must be a whole number from {least} to {most:,}, not {value!r}."
        )


def _write_dictionaries(files: dict[str, RawFile]) -> None:
    for name in ("diagnoses", "procedures"):
        entries = vocabulary(name)
        files[f"D_ICD_{name.upper()}"].append(take(entries, entries["long_title"] != ""))
    files["D_LABITEMS"].append(vocabulary("labs"))


def _write_patients(files: dict[str, RawFile], rng: Generator, admissions: int, lab_rows: int) -> None:
    id_range = max(100_000, admissions)  # MIMIC-III's ranges, widened when they are too small
    subject_ids, hadm_ids, icustay_ids = (rng.choice(id_range, admissions, replace=False) + 1 for _ in range(3))
    chunk_size = max(1, _ROWS_A_CHUNK // (lab_rows + 30))
    with tqdm(total=admissions, desc="Synthetic cohort", unit=" admissions", delay=2) as progress:
        for start in range(0, admissions, chunk_size):
            chunk = slice(start, start + chunk_size)
            patients, stays = draw_people(rng, subject_ids[chunk], hadm_ids[chunk] + id_range)
            stays["icustay_id"] = icustay_ids[chunk] + 2 * id_range
            files["PATIENTS"].append(patients)
            files[NAMES].append(patients)
            files["ADMISSIONS"].append(stays)
            files["DIAGNOSES_ICD"].append(draw_diagnoses(rng, stays))
            files["PROCEDURES_ICD"].append(draw_procedures(rng, stays))
            # About 70 prescriptions for 475 lab rows, as in MIMIC-III.
            files["PRESCRIPTIONS"].append(draw_prescriptions(rng, stays, _share_out(rng, stays, 8 + lab_rows // 8)))
            files["LABEVENTS"].append(draw_labs(rng, stays, _share_out(rng, stays, lab_rows)))
            progress.update(len(stays["hadm_id"]))


def _share_out(rng: Generator, stays: Rows, mean: int) -> np.ndarray:
    """Row counts with exactly this mean, larger for longer stays."""
    weights = stays["days"] ** 0.7
    return rng.multinomial(mean * len(weights), weights / weights.sum())
