import pandas as pd

from ehrlens.files import write_parquet
from ehrlens.jobs import logged
from ehrlens.llm import load
from ehrlens.methods.llm import rerank

with logged(snakemake.log[0]):
    llm = snakemake.params.llm
    queries, records, first_stage = map(pd.read_parquet, snakemake.input)
    model = load(**llm["model"], cache="cache")
    ranking = rerank(model, queries, first_stage, records, llm["layout"], llm["wording"], snakemake.params.candidates)
    write_parquet(ranking, snakemake.output[0])
