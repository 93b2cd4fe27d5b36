import pandas as pd

from ehrlens.files import write_parquet
from ehrlens.jobs import logged
from ehrlens.scoring.answers import score_answers

with logged(snakemake.log[0]):
    answers, gold, *execution = map(pd.read_parquet, snakemake.input)
    scores = score_answers(
        answers, gold, bertscore_model=snakemake.params.model, bertscore_layer=snakemake.params.layer
    )
    write_parquet(pd.concat([scores, *execution]), snakemake.output[0])
