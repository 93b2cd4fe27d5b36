# Heart Failure Prediction, by fedesoriano (Kaggle, ODbL). It holds all the rows of cleveland.
file: heart.csv
question: Does this patient have heart disease?
target: HeartDisease
positive: 1
columns:
  Age: { name: age, unit: years }
  Sex: { name: sex, codes: { M: male, F: female } }
  ChestPainType:
    name: chest pain type
    codes: { TA: typical angina, ATA: atypical angina, NAP: non-anginal pain, ASY: asymptomatic }
  RestingBP: { name: resting blood pressure, unit: mmHg, missing: 0 }
  Cholesterol: { name: serum cholesterol, unit: mg/dL, missing: 0 }
  FastingBS: { name: fasting blood sugar above 120 mg/dL, codes: { 0: no, 1: yes } }
  RestingECG:
    name: resting ECG
    codes: { Normal: normal, ST: ST-T wave abnormality, LVH: left ventricular hypertrophy }
  MaxHR: { name: maximum heart rate achieved in exercise, unit: bpm }
  ExerciseAngina: { name: exercise-induced angina, codes: { N: no, Y: yes } }
  Oldpeak: { name: ST depression in exercise, unit: mm }
  ST_Slope: { name: slope of the peak exercise ST segment, codes: { Up: upsloping, Flat: flat, Down: downsloping } }
