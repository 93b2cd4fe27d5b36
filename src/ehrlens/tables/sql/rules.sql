-- What the tables share. Each table's query adds `reason`, which is null for an ordinary row.

CREATE MACRO admission_problem(hadm_id, subject_id, admitted_subject_id) AS CASE
    WHEN hadm_id IS NULL THEN 'no admission'
    WHEN admitted_subject_id IS NULL THEN 'unknown admission'
    WHEN subject_id IS DISTINCT FROM admitted_subject_id THEN 'admission of another patient'
END;

-- MIMIC-III moves the birth of patients over 89 to 300 years before their first admission.
CREATE MACRO unmasked(age) AS CASE WHEN age >= 300 THEN age - getvariable('masked_age_offset') ELSE age END;

CREATE MACRO with_unit(amount, unit) AS amount || coalesce(tidy(unit), '');
