# Blood Transfusion Service Center: I-Cheng Yeh (UCI, OpenML). Class 2 gave blood in March 2007.
file: blood.arff
question: Will this person donate blood again?
target: Class
positive: 2
columns:
  V1: { name: time since the last donation, unit: months }
  V2: number of donations
  V3: { name: total blood donated, unit: mL }
  V4: { name: time since the first donation, unit: months }
