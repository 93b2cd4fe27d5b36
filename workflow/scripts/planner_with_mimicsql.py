from ehrlens.datasets.mimicsql import read_questions
from ehrlens.methods.plan.learning.training import adapt_planner
from ehrlens.running.job import running

with running(snakemake):
    adapt_planner(snakemake.output[0], snakemake.input.base, read_questions(snakemake.input.questions[0]))
