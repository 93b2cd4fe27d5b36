import pandas as pd

from ehrlens.jobs import logged
from ehrlens.records.features import stored_records
from ehrlens.retrieve.dense import Encoder, build_index

with logged(snakemake.log[0]):
    pooled = stored_records(snakemake.input.records, pd.read_parquet(snakemake.input.pool)["hadm_id"])
    build_index(pooled, snakemake.wildcards.layout, Encoder(**snakemake.params.encoder), snakemake.output[0])
