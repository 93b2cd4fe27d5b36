# Adult: Becker and Kohavi (UCI).
file: adult.data
header:
  [age, workclass, fnlwgt, education, education-num, marital-status, occupation, relationship, race, sex, capital-gain,
   capital-loss, hours-per-week, native-country, income]
question: Does this person earn more than 50,000 dollars a year?
target: income
positive: [">50K", ">50K."]
ignore: [fnlwgt, education-num] # a sampling weight, and education again
columns:
  age: { name: age, unit: years }
  workclass: kind of employer
  education: education
  marital-status: marital status
  occupation: occupation
  relationship: place in the household
  race: race
  sex: sex
  capital-gain: { name: capital gain, unit: dollars }
  capital-loss: { name: capital loss, unit: dollars }
  hours-per-week: { name: working time, unit: hours a week }
  native-country: native country
