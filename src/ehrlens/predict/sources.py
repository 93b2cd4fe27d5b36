"""The two tables that ehrlens makes itself. `sets/` describes them."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from ehrlens.tables.database import open_tables

# MIMIC-III and MIMIC-IV share these item ids.
FIRST_DAY_LABS = {
    "albumin": 50862,
    "anion_gap": 50868,
    "bicarbonate": 50882,
    "bilirubin": 50885,
    "creatinine": 50912,
    "glucose": 50931,
    "hemoglobin": 51222,
    "inr": 51237,
    "lactate": 50813,
    "platelets": 51265,
    "potassium": 50971,
    "sodium": 50983,
    "urea_nitrogen": 51006,
    "white_cells": 51301,
}


def mortality_table(tables: Path | str) -> pd.DataFrame:
    """Death in hospital, from what is known 24 hours after admission. A stay that had ended by then is left out."""
    means = ", ".join(f"avg(valuenum) FILTER (itemid = {item}) AS {name}" for name, item in FIRST_DAY_LABS.items())
    query = f"""
        WITH stays AS (
            SELECT *, admittime + INTERVAL 24 HOUR AS cut_off FROM demographic
            WHERE dischtime > cut_off AND hospital_expire_flag NOTNULL
        ), first_day AS (
            SELECT hadm_id, {means} FROM lab JOIN stays USING (hadm_id)
            WHERE charttime <= cut_off AND itemid IN {tuple(FIRST_DAY_LABS.values())} GROUP BY hadm_id
        )
        SELECT subject_id, hadm_id, age, gender, admission_type, {", ".join(FIRST_DAY_LABS)},
            hospital_expire_flag AS died_in_hospital
        FROM stays LEFT JOIN first_day USING (hadm_id) ORDER BY hadm_id"""
    return open_tables(tables).sql(query).df().round(3)


def synthetic_table(rows: int = 500, seed: int = 0) -> pd.DataFrame:
    """Invented patients. A hidden severity moves every column but height, and gives the label."""
    random = np.random.default_rng(seed)
    severity = random.normal(size=rows)

    def measured(link: float) -> np.ndarray:
        return link * severity + np.sqrt(1 - link**2) * random.normal(size=rows)

    return pd.DataFrame(
        {
            "age": (60 + 13 * measured(0.4)).round(),
            "creatinine": np.exp(0.1 + 0.4 * measured(0.8)).round(2),
            "systolic": (132 + 16 * measured(0.3)).round(),
            "hemoglobin": np.where(random.random(rows) < 0.1, np.nan, (13 + 1.6 * measured(-0.5)).round(1)),
            "height": (170 + 9 * measured(0)).round(),
            "diabetes": np.where(measured(0.4) > 0.6, "yes", "no"),
            "urine_protein": np.where(measured(0.6) > 0.7, "yes", "no"),
            "kidney_disease": (random.random(rows) < expit(3 * severity - 1)).astype(int),
        }
    )
