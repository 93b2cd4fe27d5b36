# Heart Disease, Cleveland: Janosi, Steinbrunn, Pfisterer and Detrano (UCI). Its rows are all in heart too.
file: processed.cleveland.data
header: [age, sex, cp, trestbps, chol, fbs, restecg, thalach, exang, oldpeak, slope, ca, thal, num]
question: Does this patient have heart disease?
target: num
positive: [1, 2, 3, 4]
columns:
  age: { name: age, unit: years }
  sex: { name: sex, codes: { 1: male, 0: female } }
  cp:
    name: chest pain type
    codes: { 1: typical angina, 2: atypical angina, 3: non-anginal pain, 4: asymptomatic }
  trestbps: { name: resting blood pressure, unit: mmHg }
  chol: { name: serum cholesterol, unit: mg/dL }
  fbs: { name: fasting blood sugar above 120 mg/dL, codes: { 0: no, 1: yes } }
  restecg: { name: resting ECG, codes: { 0: normal, 1: ST-T wave abnormality, 2: left ventricular hypertrophy } }
  thalach: { name: maximum heart rate achieved in exercise, unit: bpm }
  exang: { name: exercise-induced angina, codes: { 0: no, 1: yes } }
  oldpeak: { name: ST depression in exercise, unit: mm }
  slope: { name: slope of the peak exercise ST segment, codes: { 1: upsloping, 2: flat, 3: downsloping } }
  ca: number of major vessels coloured by fluoroscopy
  thal: { name: thallium stress test, codes: { 3: normal, 6: fixed defect, 7: reversible defect } }
