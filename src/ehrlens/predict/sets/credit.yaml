# Statlog German Credit: Hans Hofmann (UCI, OpenML).
file: credit-g.arff
question: Is this applicant a good credit risk?
target: class
positive: good
columns:
  checking_status:
    name: checking account
    codes: { "<0": overdrawn, "0<=X<200": under 200 DM, ">=200": 200 DM or more, no checking: none }
  duration: { name: loan duration, unit: months }
  credit_history: credit history
  purpose: purpose of the loan
  credit_amount: { name: loan amount, unit: DM }
  savings_status:
    name: savings
    codes: { "<100": under 100 DM, "100<=X<500": 100 to 500 DM, "500<=X<1000": 500 to 1000 DM, ">=1000": over 1000 DM }
  employment:
    name: time in the present job
    codes: { "<1": under a year, "1<=X<4": 1 to 4 years, "4<=X<7": 4 to 7 years, ">=7": 7 years or more }
  installment_commitment: instalment rate as a share of income
  personal_status:
    name: personal status
    codes:
      male div/sep: divorced or separated man
      female div/dep/mar: divorced, separated or married woman
      male single: single man
      male mar/wid: married or widowed man
  other_parties: other debtor or guarantor
  residence_since: { name: time at the present address, unit: years }
  property_magnitude: most valuable property
  age: { name: age, unit: years }
  other_payment_plans: other instalment plan
  housing: housing
  existing_credits: number of loans at this bank
  job:
    name: job
    codes: { unemp/unskilled non res: unemployed or unskilled non-resident, high qualif/self emp/mgmt: highly qualified }
  num_dependents: number of dependants
  own_telephone: { name: own telephone, codes: { none: no } }
  foreign_worker: foreign worker status
