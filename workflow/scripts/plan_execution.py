import pandas as pd

from ehrlens.files import write_parquet
from ehrlens.methods.plan.learning.tagger import Tagger
from ehrlens.methods.plan.planner import Planner
from ehrlens.methods.plan.study import execution_scores
from ehrlens.running.job import running
from ehrlens.tables.database import open_tables

with running(snakemake):
    db = open_tables("tables")
    planner = Planner(Tagger.load(snakemake.input.planner), db, literal=True)
    write_parquet(execution_scores(planner, pd.read_parquet(snakemake.input.questions), db), snakemake.output[0])
