import pandas as pd

from ehrlens.datasets.mimicsql import read_questions
from ehrlens.jobs import logged
from ehrlens.methods.plan.learning.training import train_for_scoring

with logged(snakemake.log[0]):
    ask, search, execution = map(pd.read_parquet, snakemake.input.datasets)
    scored = pd.concat([ask[ask["split"] != "train"], search[search["split"] != "train"], execution])
    questions = [question for file in snakemake.input.questions for question in read_questions(file)]
    wordings = [*scored["question"], *scored["wording"]]
    train_for_scoring(
        snakemake.output[0], snakemake.input.base, questions, wordings, scored["sql"], **snakemake.config["planner"]
    )
