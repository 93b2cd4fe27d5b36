import pandas as pd

from ehrlens.files import write_parquet
from ehrlens.jobs import logged
from ehrlens.llm import load
from ehrlens.methods.llm import extract

with logged(snakemake.log[0]):
    llm = snakemake.params.llm
    questions, records = map(pd.read_parquet, snakemake.input)
    answers = extract(
        load(**llm["model"], cache="cache"),
        questions,
        records,
        llm["layout"],
        llm["wording"],
        snakemake.params.new_tokens,
    )
    write_parquet(answers, snakemake.output[0])
