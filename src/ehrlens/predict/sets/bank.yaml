# Bank Marketing: Moro, Laureano and Cortez (UCI, OpenML). Class 2 subscribed.
file: bank.arff
question: Will this client subscribe to a term deposit?
target: Class
positive: 2
columns:
  V1: { name: age, unit: years }
  V2: job
  V3: marital status
  V4: education
  V5: credit in default
  V6: { name: average yearly balance, unit: euros }
  V7: housing loan
  V8: personal loan
  V9: means of contact
  V10: day of the month of the last contact
  V11: month of the last contact
  V12: { name: duration of the last contact, unit: seconds }
  V13: number of contacts in this campaign
  V14: { name: time since the previous campaign's contact, unit: days, missing: -1 }
  V15: number of contacts before this campaign
  V16: outcome of the previous campaign
