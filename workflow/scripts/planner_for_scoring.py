import pandas as pd

from ehrlens.datasets.held_out import scored_items, scored_wordings, unscored
from ehrlens.jobs import logged
from ehrlens.methods.plan.learning.training import train_for_scoring

with logged(snakemake.log[0]):
    questions = unscored(pd.read_parquet(snakemake.input.questions))
    wordings = scored_wordings(scored_items(*map(pd.read_parquet, snakemake.input.datasets)))
    train_for_scoring(snakemake.output[0], snakemake.input.base, questions, wordings, **snakemake.config["planner"])
