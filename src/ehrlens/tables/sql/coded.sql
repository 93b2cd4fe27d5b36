-- Diagnoses and procedures.
SELECT
    source.*,
    short_title,
    long_title,
    coalesce(
        admission_problem(source.hadm_id, source.subject_id, admitted.subject_id),
        CASE
            WHEN source.icd_code IS NULL THEN 'no code'
            WHEN dictionary.icd_code IS NOT NULL THEN NULL
            WHEN length(source.icd_code) < 3 AND lpad(source.icd_code, 4, '0') IN (SELECT icd_code FROM dictionary)
                THEN refuse(source.icd_code, 'of ICD codes', 'has lost its leading zeros. Save the codes as text.')
            ELSE 'no dictionary entry'
        END
    ) AS reason
FROM source
LEFT JOIN admitted ON admitted.hadm_id = source.hadm_id
LEFT JOIN dictionary ON dictionary.icd_code = source.icd_code AND dictionary.icd_version = source.icd_version
