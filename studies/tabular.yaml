# TabLLM, SERSAL, the column prior and the baselines, sized for two cores:
#
#   ehrlens run --configfile studies/tabular.yaml --config predict="{data: FOLDER}"
#
# FOLDER holds the public tables under their usual names. Any that it lacks is left out, and synthetic and mimic need none.

experiments: []

predict:
  sets: [heart, cleveland, liver, pima, early-diabetes, hepatitis]
  seeds: 3
  test_rows: 120
  experiments:
    # The main comparison.
    - { method: prior, shots: [0, 4, 16, 64, null] }
    - { method: zero-shot }
    - { method: [logistic, lightgbm], shots: [4, 16, 64, null] }
    - { method: ft-transformer, shots: [16, null] }

    # The same on the tables that ehrlens makes, and on samples of TabLLM's other sets.
    - &others
      { method: zero-shot, seeds: 1, sets: [synthetic, mimic, blood, credit, bank, jungle, car, income] }
    - { <<: *others, method: prior, shots: [0, 4, 16, 64, null] }
    - { <<: *others, method: [logistic, lightgbm], shots: [4, 16, 64, null] }
    - { <<: *others, method: ft-transformer }

    # SERSAL: its teachers, plain distillation, the two ablations, and three loops.
    - { method: sersal, teacher: simulated, students: [dividemix, distil] }
    - { method: sersal, teacher: simulated, soft: false }
    - { method: sersal, teacher: simulated, early_stop: false }
    - { method: sersal }
    - { method: sersal, seeds: 1, sets: [synthetic] }
    - { method: sersal, teacher: zero-shot, model: &base google/flan-t5-base }
    - { method: sersal, loops: 3, model: &small google/flan-t5-small, seeds: 1, sets: [liver, early-diabetes] }

    # TabLLM, with smaller models and one seed.
    - { method: zero-shot, model: *base, seeds: 1, layout: [text, list, json, llm, values, permuted] }
    - { method: zero-shot, model: *small, seeds: 1 }
    - { method: few-shot, model: *small, seeds: 1, examples: [fixed, random, similar, values, balanced] }
    - { method: finetune, model: *base, seeds: 1, shots: 4 }
    - { method: finetune, model: *small, seeds: 1, shots: 16, adapter: lora }
    - { method: bert, model: sentence-transformers/all-MiniLM-L6-v2, seeds: 1, shots: 32 }
