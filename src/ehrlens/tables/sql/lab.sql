WITH results AS (
    SELECT
        * EXCLUDE (value, comments),
        -- MIMIC-IV blanks some values to ___ and keeps the result in valuenum or in the comment.
        coalesce(
            with_unit(nullif(value, '___'), valueuom),
            with_unit(regexp_replace(valuenum::VARCHAR, '\.0$', ''), valueuom),
            nullif(nullif(trim(comments, '. '), '___'), '')
        ) AS value_unit
    FROM source
)
SELECT
    results.* REPLACE (tidy(valueuom) AS valueuom),
    label,
    fluid,
    category,
    coalesce(
        admission_problem(results.hadm_id, results.subject_id, admitted.subject_id),
        CASE
            WHEN dictionary.itemid IS NULL THEN 'no dictionary entry'
            WHEN value_unit IS NULL THEN 'no value'
            WHEN results.valueuom IS NULL THEN 'no unit' -- MIMICSQL takes a single space for a unit
        END
    ) AS reason
FROM results
LEFT JOIN admitted ON admitted.hadm_id = results.hadm_id
LEFT JOIN dictionary ON dictionary.itemid = results.itemid
