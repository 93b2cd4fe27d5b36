from importlib import import_module

import pandas as pd

from ehrlens.jobs import logged
from ehrlens.records.features import stored_records

with logged(snakemake.log[0]):
    pooled = stored_records(snakemake.input.records, pd.read_parquet(snakemake.input.pool)["hadm_id"])
    import_module(f"ehrlens.retrieve.{snakemake.params.module}").build_index(pooled, snakemake.output[0])
