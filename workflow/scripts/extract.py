import pandas as pd

from ehrlens.files import write_parquet
from ehrlens.jobs import logged
from ehrlens.llm import load
from ehrlens.methods.llm.inference import extract
from ehrlens.methods.llm.prompts import style_of

with logged(snakemake.log[0]):
    pairs, records = map(pd.read_parquet, snakemake.input[:2])
    model = load(**snakemake.params.model, cache="cache")
    write_parquet(extract(model, pairs, records, style_of(**snakemake.params.style)), snakemake.output[0])
