SELECT
    admissions.*,
    names.name,
    gender,
    dob,
    dod,
    coalesce(unmasked(year(admittime) - year(dob)), anchor_age + year(admittime) - anchor_year) AS age,
    floor(epoch(dischtime - admittime) / 86400) AS days_stay,
    CASE WHEN patients.subject_id IS NOT NULL THEN coalesce(expire_flag, (dod IS NOT NULL)::INTEGER) END AS expire_flag,
    year(dob) AS dob_year,
    year(dod) AS dod_year,
    year(admittime) AS admityear,
    CASE
        WHEN hadm_id IS NULL OR admissions.subject_id IS NULL THEN 'no id'
        WHEN row_number() OVER (PARTITION BY hadm_id, admissions.subject_id) > 1 THEN 'repeats another row'
        WHEN patients.subject_id IS NULL THEN 'unknown patient'
    END AS reason
FROM admissions
LEFT JOIN patients ON patients.subject_id = admissions.subject_id
LEFT JOIN names ON names.subject_id = admissions.subject_id
