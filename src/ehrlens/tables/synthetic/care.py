"""The diagnoses, procedures and prescriptions of a stay."""

import numpy as np
from numpy.random import Generator

from ehrlens.tables.synthetic.draws import (
    Rows,
    draw_listed,
    draw_themed,
    duration,
    midnight,
    only_where,
    positions,
    take,
    vocabulary,
)


def draw_diagnoses(rng: Generator, stays: Rows) -> Rows:
    counts = rng.negative_binomial(4, np.where(stays["newborn"], 0.55, 0.27))
    return _draw_codes(rng, vocabulary("diagnoses"), stays, stays["icd9_code"], counts)


def draw_procedures(rng: Generator, stays: Rows) -> Rows:
    counts = rng.negative_binomial(2, 0.38, len(stays["hadm_id"]))
    return _draw_codes(rng, vocabulary("procedures"), stays, stays["procedure"], counts)


def _draw_codes(rng: Generator, entries: Rows, stays: Rows, principal: np.ndarray, counts: np.ndarray) -> Rows:
    """Each stay's principal code, if it has one, then up to `counts` others without repeats."""
    entry_of_code = {code: entry for entry, code in enumerate(entries["icd9_code"])}
    leading = np.flatnonzero(principal != "")
    following = np.repeat(np.arange(len(counts)), counts)
    owners = np.concatenate([leading, following])
    principal_entries = np.array([entry_of_code[code] for code in principal[leading]], dtype=int)
    drawn = np.concatenate([principal_entries, draw_themed(rng, entries, stays, following, general=1.0)])
    _, kept = np.unique(owners * len(entry_of_code) + drawn, return_index=True)
    kept = kept[np.lexsort((kept, owners[kept]))]
    owners = owners[kept]
    return {
        "subject_id": stays["subject_id"][owners],
        "hadm_id": stays["hadm_id"][owners],
        "seq_num": positions(np.bincount(owners)) + 1,
        "icd9_code": entries["icd9_code"][drawn[kept]],
    }


def draw_prescriptions(rng: Generator, stays: Rows, counts: np.ndarray) -> Rows:
    drugs = vocabulary("drugs")
    owners = np.repeat(np.arange(len(counts)), counts)
    size = len(owners)
    drawn = draw_themed(rng, drugs, stays, owners, general=1.3)
    drug = take(drugs, drawn)
    admitted, days = stays["admittime"][owners], stays["days"][owners]
    start = rng.random(size) ** 2 * days
    end = np.minimum(start + rng.exponential(3, size), days)
    main = drug["drug_type"] == "MAIN"
    has_dose = rng.random(size) > 0.004
    dose = np.where(has_dose, draw_listed(rng, drugs["doses"], drawn), "")
    return {
        "subject_id": stays["subject_id"][owners],
        "hadm_id": stays["hadm_id"][owners],
        "icustay_id": np.ma.masked_array(stays["icustay_id"][owners], mask=start > 0.45 * days),
        "startdate": midnight(admitted + duration(start)),
        "enddate": only_where(rng.random(size) > 0.003, midnight(admitted + duration(end))),
        "drug_type": drug["drug_type"],
        "drug": drug["drug"],
        "drug_name_poe": np.where(main, drug["drug"], ""),
        "drug_name_generic": np.where(main, drug["drug"], ""),
        "formulary_drug_cd": drug["formulary_drug_cd"],
        "dose_val_rx": dose,
        "dose_unit_rx": np.where(has_dose, drug["unit"], ""),
        "route": draw_listed(rng, drugs["routes"], drawn),
    }
