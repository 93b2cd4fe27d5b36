SELECT
    source.*,
    with_unit(dose_val_rx, dose_unit_rx) AS drug_dose,
    coalesce(
        admission_problem(source.hadm_id, source.subject_id, admitted.subject_id),
        CASE WHEN dose_val_rx IS NULL THEN 'no value' WHEN dose_unit_rx IS NULL THEN 'no unit' END
    ) AS reason
FROM source
LEFT JOIN admitted ON admitted.hadm_id = source.hadm_id
