# HCV data: Lichtinghagen, Klawonn and Hoffmann (UCI). Its first column, a row number, gives away the label.
file: hcvdat0.csv
question: Does this patient have hepatitis C?
target: Category
positive: [1=Hepatitis, 2=Fibrosis, 3=Cirrhosis]
columns:
  Age: { name: age, unit: years }
  Sex: { name: sex, codes: { m: male, f: female } }
  ALB: { name: albumin, unit: g/L }
  ALP: { name: alkaline phosphatase, unit: U/L }
  ALT: { name: alanine aminotransferase, unit: U/L }
  AST: { name: aspartate aminotransferase, unit: U/L }
  BIL: { name: bilirubin, unit: umol/L }
  CHE: { name: cholinesterase, unit: kU/L }
  CHOL: { name: cholesterol, unit: mmol/L }
  CREA: { name: creatinine, unit: umol/L }
  GGT: { name: gamma-glutamyl transferase, unit: U/L }
  PROT: { name: total protein, unit: g/L }
