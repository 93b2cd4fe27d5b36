import pandas as pd

from ehrlens.files import write_parquet
from ehrlens.jobs import logged
from ehrlens.methods.treqs import study

with logged(snakemake.log[0]):
    model, questions = snakemake.input.model, pd.read_parquet(snakemake.input.questions)
    if snakemake.wildcards.task == "ask":
        run = study.extract(model, questions, "tables")
    else:
        pool = pd.read_parquet(snakemake.input.pool)["hadm_id"].tolist()
        run = study.rank(model, questions, "tables", pool, snakemake.params.depth)
    write_parquet(run, snakemake.output[0])
