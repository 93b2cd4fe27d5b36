"""Patients and their hospital stays."""

import numpy as np
from numpy.random import Generator

from ehrlens.tables.synthetic.draws import (
    Rows,
    draw_weighted,
    duration,
    long_tail,
    midnight,
    only_where,
    positions,
    take,
    vocabulary,
)

_YEAR = 365.25
_OLDEST_SHOWN = 89  # MIMIC-III moves the birth of anyone older to 300 years before their first admission.
_LASTING_TRAITS = ("insurance", "language", "religion", "marital_status", "ethnicity")


def draw_people(rng: Generator, subject_ids: np.ndarray, hadm_ids: np.ndarray) -> tuple[Rows, Rows]:
    """Patients, who take the first of `subject_ids`, and a stay for each of `hadm_ids`, by patient and time."""
    patients = _draw_patients(rng, subject_ids, len(hadm_ids))
    counts = patients["stay_count"]
    stays = take(patients, np.repeat(np.arange(len(counts)), counts))
    stays["hadm_id"] = hadm_ids
    last = np.cumsum(counts) - 1
    _add_times(rng, stays, counts)
    _add_disease(rng, stays)
    _add_arrival(rng, stays)
    _add_discharge(rng, stays, last)
    _add_life_dates(rng, patients, take(stays, last))
    return patients, stays


def _draw_value(rng: Generator, column: str, size: int) -> np.ndarray:
    values = vocabulary("demographics")
    values = take(values, values["column"] == column)
    return values["value"][draw_weighted(rng, values["weight"].astype(float), size)]


def _draw_patients(rng: Generator, subject_ids: np.ndarray, admissions: int) -> Rows:
    newborn = rng.random(admissions) < 0.07
    counts = np.where(newborn, 1, np.minimum(rng.zipf(2.8, admissions), 12))
    size = int(np.searchsorted(np.cumsum(counts), admissions)) + 1
    newborn, counts = newborn[:size], counts[:size]
    counts[-1] -= counts.sum() - admissions
    age = np.where(newborn, 0, 18 + 82 * rng.beta(2.2, 1.8, size))
    gender = np.where(rng.random(size) < 0.45, "F", "M").astype(object)
    traits = {column: _draw_value(rng, column, size) for column in _LASTING_TRAITS}
    traits["marital_status"][newborn] = ""
    traits["insurance"][(age >= 65) & (rng.random(size) < 0.85)] = "Medicare"
    traits["insurance"][newborn & (traits["insurance"] == "Medicare")] = "Medicaid"
    first_admission = np.datetime64("2100-01-01", "s") + duration(rng.uniform(0, 100 * _YEAR, size))
    return {
        "subject_id": subject_ids[:size],
        "name": _draw_names(rng, gender),
        "gender": gender,
        "newborn": newborn,
        "stay_count": counts,
        "first_admission": first_admission,
        "dob": midnight(first_admission - duration(age * _YEAR)),
        **traits,
    }


def _draw_names(rng: Generator, gender: np.ndarray) -> np.ndarray:
    parts = vocabulary("names")
    names = np.empty(len(gender), dtype=object)
    for sex in "FM":
        people = np.flatnonzero(gender == sex)
        given, family = (rng.choice(parts["name"][parts["kind"] == kind], len(people)) for kind in (sex, "family"))
        names[people] = given + " " + family
        namesakes = people[9::40]  # Chance alone gives a small cohort none.
        names[namesakes] = names[people[::40][: len(namesakes)]]
    return names


def _add_times(rng: Generator, stays: Rows, counts: np.ndarray) -> None:
    size = counts.sum()
    stays["days"] = np.clip(rng.lognormal(1.85, 0.85, size), 0.2, 200)
    until_next = stays["days"] + 2 + np.minimum(rng.lognormal(4.8, 1.2, size), 4 * _YEAR)
    elapsed = np.cumsum(until_next) - until_next
    stays["admittime"] = stays["first_admission"] + duration(elapsed - elapsed[np.arange(size) - positions(counts)])
    stays["dischtime"] = stays["admittime"] + duration(stays["days"])
    stays["age"] = (stays["admittime"].astype("datetime64[Y]") - stays["dob"].astype("datetime64[Y]")).astype(int)


def _add_disease(rng: Generator, stays: Rows) -> None:
    diseases = vocabulary("primary_diseases")
    themes = diseases["theme"]
    weights = long_tail(themes, steepness=1.0) * (themes[:, None] == themes).sum(axis=1)
    adult = ~np.isin(themes, ("newborn", "obstetric"))
    women, men = adult & (diseases["sex"] != "M"), adult & (diseases["sex"] != "F")
    female = stays["gender"] == "F"
    group = np.select([stays["newborn"], female & (stays["age"] < 45), female], [0, 1, 2], 3)
    drawn = np.zeros(len(group), dtype=int)
    for number, odds in enumerate([themes == "newborn", women + 8 * (themes == "obstetric"), women, men]):
        members = np.flatnonzero(group == number)
        drawn[members] = draw_weighted(rng, weights * odds, len(members))
    stays.update({column: diseases[column][drawn] for column in ("diagnosis", "theme", "icd9_code", "procedure")})


def _add_arrival(rng: Generator, stays: Rows) -> None:
    size = len(stays["hadm_id"])
    elective = rng.random(size) < [0.95 if "/SDA" in text else 0.04 for text in stays["diagnosis"]]
    kind = np.select(
        [stays["newborn"], elective, rng.random(size) < 0.04], ["NEWBORN", "ELECTIVE", "URGENT"], "EMERGENCY"
    )
    location = _draw_value(rng, "admission_location", size)
    location[elective | stays["newborn"]] = "PHYS REFERRAL/NORMAL DELI"
    location[stays["newborn"] & (rng.random(size) < 0.25)] = "CLINIC REFERRAL/PREMATURE"
    emergency_room = location == "EMERGENCY ROOM ADMIT"
    stays["admission_type"] = kind.astype(object)
    stays["admission_location"] = location
    stays["edregtime"] = only_where(emergency_room, stays["admittime"] - duration(rng.uniform(0.05, 0.4, size)))
    stays["edouttime"] = only_where(emergency_room, stays["admittime"] + duration(rng.uniform(0.01, 0.1, size)))


def _add_discharge(rng: Generator, stays: Rows, last: np.ndarray) -> None:
    size = len(stays["hadm_id"])
    risk = (0.01 + stays["age"] / 500) * np.where(stays["admission_type"] == "ELECTIVE", 0.2, 1)
    died = np.zeros(size, dtype=bool)
    died[last] = rng.random(len(last)) < risk[last]
    location = _draw_value(rng, "discharge_location", size)
    location[stays["newborn"]] = rng.choice(["HOME", "SHORT TERM HOSPITAL"], stays["newborn"].sum(), p=[0.85, 0.15])
    location[died] = "DEAD/EXPIRED"
    stays["discharge_location"] = location
    stays["hospital_expire_flag"] = died.astype(int)
    stays["deathtime"] = only_where(died, stays["dischtime"])
    stays["has_chartevents_data"] = (rng.random(size) < 0.97).astype(int)


def _add_life_dates(rng: Generator, patients: Rows, last_stays: Rows) -> None:
    size = len(patients["subject_id"])
    in_hospital = last_stays["hospital_expire_flag"] == 1
    later = ~in_hospital & (rng.random(size) < last_stays["age"] / 220)
    days_left = np.where(later, 1 + rng.exponential(500, size), 0)
    patients["dod"] = only_where(in_hospital | later, midnight(last_stays["dischtime"] + duration(days_left)))
    patients["dod_hosp"] = only_where(in_hospital, patients["dod"])
    patients["dod_ssn"] = only_where(later | (rng.random(size) < 0.7), patients["dod"])
    patients["expire_flag"] = (in_hospital | later).astype(int)
    masked_birth = patients["first_admission"].astype("datetime64[M]") - np.timedelta64(300, "Y")
    patients["dob"] = np.where(last_stays["age"] > _OLDEST_SHOWN, midnight(masked_birth), patients["dob"])
