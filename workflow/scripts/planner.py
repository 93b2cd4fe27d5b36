from ehrlens.methods.plan.learning.training import train_planner
from ehrlens.running.job import running

with running(snakemake):
    train_planner(snakemake.output[0], **snakemake.config["planner"])
