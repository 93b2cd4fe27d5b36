# Every method, and every value of every setting, with small models and short records, on two cores:
#   ehrlens run --configfile studies/small.yaml --config mimic=mimic-iii-demo mimicsql=download

ask: { questions: null, new_tokens: 48 }
search: { queries: null, candidates: 10 }
sgen: { new_tokens: 24 }
engine: { context: 1024 }

tuning:
  gradient_checkpointing: false
  dev_examples: 96
tuning_by_method:
  llm: { epochs: 2, examples_per_step: 8, lora_rate: 5.0e-4 }
  seq2seq: { epochs: 6, examples_per_step: 4, full_rate: 1.0e-4 }
  monobert: { epochs: 1, full_rate: 5.0e-5 }
  monot5: { epochs: 1, full_rate: 3.0e-4, train_examples: 400 }

experiments:
  - { task: [ask, search], method: llm, tuned: [false, true] }
