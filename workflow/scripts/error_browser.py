import pandas as pd

from ehrlens.report.browser import write_browser
from ehrlens.running.job import running

with running(snakemake):
    write_browser(snakemake.output[0], pd.read_parquet(snakemake.input.scores))
