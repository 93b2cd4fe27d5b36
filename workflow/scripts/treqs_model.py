import pandas as pd

from ehrlens.datasets.held_out import unscored
from ehrlens.jobs import logged
from ehrlens.methods.treqs.training import train_treqs

with logged(snakemake.log[0]):
    questions = unscored(pd.read_parquet(snakemake.input[0]))
    train_treqs(snakemake.output[0], questions, snakemake.params.epochs, snakemake.params.seed)
