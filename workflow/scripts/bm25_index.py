from importlib import import_module

import pandas as pd

from ehrlens.jobs import logged

with logged(snakemake.log[0]):
    pooled = pd.read_parquet(snakemake.input.records).merge(pd.read_parquet(snakemake.input.pool))
    import_module(f"ehrlens.retrieve.{snakemake.params.module}").build_index(pooled, snakemake.output[0])
