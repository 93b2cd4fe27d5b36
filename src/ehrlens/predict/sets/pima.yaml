# Pima Indians Diabetes: the National Institute of Diabetes and Digestive and Kidney Diseases; Smith et al., 1988.
file: diabetes.csv
question: Does this patient have diabetes?
target: Outcome
positive: 1
columns:
  Pregnancies: number of pregnancies
  Glucose: { name: plasma glucose at 2 hours, unit: mg/dL, missing: 0 }
  BloodPressure: { name: diastolic blood pressure, unit: mmHg, missing: 0 }
  SkinThickness: { name: triceps skin fold thickness, unit: mm, missing: 0 }
  Insulin: { name: serum insulin at 2 hours, unit: uU/mL, missing: 0 }
  BMI: { name: body mass index, unit: kg/m2, missing: 0 }
  DiabetesPedigreeFunction: diabetes family history score
  Age: { name: age, unit: years }
