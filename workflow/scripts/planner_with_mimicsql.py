from ehrlens.datasets.mimicsql import read_questions
from ehrlens.jobs import logged
from ehrlens.methods.plan.learning.training import adapt_planner

with logged(snakemake.log[0]):
    adapt_planner(snakemake.output[0], snakemake.input.base, read_questions(snakemake.input.questions[0]))
