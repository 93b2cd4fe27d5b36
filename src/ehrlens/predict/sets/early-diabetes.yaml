# Early Stage Diabetes Risk Prediction: Islam, Ferdousi, Rahman and Bushra (UCI). About half of its rows are repeats.
file: diabetes_data_upload.csv
question: Does this patient have diabetes?
target: class
positive: Positive
columns:
  Age: { name: age, unit: years }
  Gender: sex
  Polyuria: excessive urination
  Polydipsia: excessive thirst
  sudden weight loss: sudden weight loss
  weakness: weakness
  Polyphagia: excessive hunger
  Genital thrush: genital thrush
  visual blurring: blurred vision
  Itching: itching
  Irritability: irritability
  delayed healing: delayed healing
  partial paresis: partial paresis
  muscle stiffness: muscle stiffness
  Alopecia: hair loss
  Obesity: obesity
