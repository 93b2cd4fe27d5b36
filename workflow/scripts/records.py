import pandas as pd

from ehrlens.files import write_parquet
from ehrlens.jobs import logged
from ehrlens.records.layouts import lay_out

with logged(snakemake.log[0]):
    write_parquet(lay_out(pd.read_parquet(snakemake.input[0]), snakemake.wildcards.layout), snakemake.output[0])
