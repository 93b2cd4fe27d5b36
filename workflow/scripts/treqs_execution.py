import pandas as pd

from ehrlens.files import write_parquet
from ehrlens.jobs import logged
from ehrlens.methods.treqs.study import accuracy

with logged(snakemake.log[0]):
    write_parquet(
        accuracy(snakemake.input.model, pd.read_parquet(snakemake.input.questions), "tables"), snakemake.output[0]
    )
