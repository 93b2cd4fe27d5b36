import pandas as pd

from ehrlens.jobs import logged
from ehrlens.retrieve.dense import Encoder, build_index

with logged(snakemake.log[0]):
    pooled = pd.read_parquet(snakemake.input.records).merge(pd.read_parquet(snakemake.input.pool))
    build_index(pooled, snakemake.wildcards.layout, Encoder(**snakemake.params.encoder), snakemake.output[0])
