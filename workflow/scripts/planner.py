from ehrlens.jobs import logged
from ehrlens.methods.plan.learning.training import train_planner

with logged(snakemake.log[0]):
    train_planner(snakemake.output[0], **snakemake.config["planner"])
