import pandas as pd

from ehrlens.files import write_parquet
from ehrlens.jobs import logged
from ehrlens.llm import load
from ehrlens.methods.llm.inference import describe
from ehrlens.methods.llm.prompts import Style

with logged(snakemake.log[0]):
    sgen, model = snakemake.params.sgen, load(**snakemake.params.model, cache="cache")
    style = Style("xsep", sgen["instruction"], sgen["closing"], sgen["new_tokens"])
    write_parquet(describe(model, *map(pd.read_parquet, snakemake.input), style), snakemake.output[0])
