import pandas as pd

from ehrlens.files import write_parquet
from ehrlens.methods.plan import study
from ehrlens.methods.plan.learning.tagger import Tagger
from ehrlens.methods.plan.planner import Planner
from ehrlens.running.job import running
from ehrlens.tables.database import open_tables

with running(snakemake):
    planner = Planner(Tagger.load(snakemake.input.planner), open_tables("tables"), snakemake.params.literal)
    questions = pd.read_parquet(snakemake.input.questions)
    if snakemake.wildcards.task == "ask":
        run = study.extract(planner, questions, open_tables("tables", questions["hadm_id"]))
    else:
        pool = open_tables("tables", pd.read_parquet(snakemake.input.pool)["hadm_id"])
        run = study.rank(planner, questions, pool, snakemake.params.depth)
    write_parquet(run, snakemake.output[0])
