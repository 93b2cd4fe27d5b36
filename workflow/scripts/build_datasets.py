import pandas as pd

from ehrlens.datasets.build import build_datasets
from ehrlens.jobs import log, logged

with logged(snakemake.log[0]):
    params = snakemake.params
    files = list(snakemake.input.questions)
    build_datasets(
        "tables",
        "datasets",
        question_files=files,
        released=params.released,
        conventions=params.conventions,
        seed=params.seed,
        **params.sizes,
    )
    log.info("questions:\n%s", pd.read_parquet("datasets/counts.parquet").to_string(index=False))
