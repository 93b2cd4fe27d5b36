# The table that ehrlens makes from MIMIC: what is known at the end of an admission's first day.
question: Will this patient die in the hospital?
target: died_in_hospital
positive: 1
group: subject_id
ignore: hadm_id
columns:
  age: { name: age, unit: years }
  gender: { name: sex, codes: { M: male, F: female } }
  admission_type: admission type
  albumin: { name: albumin, unit: g/dL }
  anion_gap: { name: anion gap, unit: mEq/L }
  bicarbonate: { name: bicarbonate, unit: mEq/L }
  bilirubin: { name: total bilirubin, unit: mg/dL }
  creatinine: { name: creatinine, unit: mg/dL }
  glucose: { name: glucose, unit: mg/dL }
  hemoglobin: { name: hemoglobin, unit: g/dL }
  inr: INR
  lactate: { name: lactate, unit: mmol/L }
  platelets: { name: platelet count, unit: K/uL }
  potassium: { name: potassium, unit: mEq/L }
  sodium: { name: sodium, unit: mEq/L }
  urea_nitrogen: { name: blood urea nitrogen, unit: mg/dL }
  white_cells: { name: white blood cell count, unit: K/uL }
