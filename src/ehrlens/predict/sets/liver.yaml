# Indian Liver Patient Dataset: Ramana and Venkateswarlu (UCI). 1 is a liver patient, and 2 is not.
file: indian_liver_patient.csv
question: Does this patient have liver disease?
target: Liver_Disease
positive: 1
columns:
  Age: { name: age, unit: years }
  Gender: sex
  Total_Bilirubin: { name: total bilirubin, unit: mg/dL }
  Direct_Bilirubin: { name: direct bilirubin, unit: mg/dL }
  Alkaline_Phosphotase: { name: alkaline phosphatase, unit: U/L }
  Alamine_Aminotransferase: { name: alanine aminotransferase, unit: U/L }
  Aspartate_Aminotransferase: { name: aspartate aminotransferase, unit: U/L }
  Total_Protiens: { name: total protein, unit: g/dL }
  Albumin: { name: albumin, unit: g/dL }
  Albumin_and_Globulin_Ratio: albumin to globulin ratio
