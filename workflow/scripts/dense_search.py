import pandas as pd

from ehrlens.files import write_parquet
from ehrlens.jobs import logged
from ehrlens.retrieve.dense import Encoder, search

with logged(snakemake.log[0]):
    queries = pd.read_parquet(snakemake.input.queries)
    write_parquet(
        search(snakemake.input.folder, queries, Encoder(**snakemake.params.encoder), snakemake.params.depth),
        snakemake.output[0],
    )
