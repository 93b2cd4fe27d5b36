# Invented patients, written by ehrlens.
question: Does this patient have chronic kidney disease?
target: kidney_disease
positive: 1
columns:
  age: { name: age, unit: years }
  creatinine: { name: serum creatinine, unit: mg/dL }
  systolic: { name: systolic blood pressure, unit: mmHg }
  hemoglobin: { name: hemoglobin, unit: g/dL }
  height: { name: height, unit: cm }
  diabetes: diabetes
  urine_protein: protein in the urine
