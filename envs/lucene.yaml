# Java 21 and Pyserini, for Lucene's BM25. Activating the environment sets JAVA_HOME.
# Pip brings Pyserini's many dependencies here. ehrlens uses only its jar, so in ehrlens's own environment run:
#   pip install --no-deps pyserini==1.6.0 pyjnius==1.9.0
name: ehrlens-lucene
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=21
  - python=3.11
  - pip
  - pip:
      - pyserini==1.6.0
      - pyjnius==1.9.0
