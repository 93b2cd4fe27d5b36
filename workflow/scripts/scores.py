from pathlib import Path

import pandas as pd

from ehrlens.files import write_parquet
from ehrlens.jobs import logged
from ehrlens.report.terminal import scores_table
from ehrlens.scoring.summary import summarise_experiments

with logged(snakemake.log[0]):
    scores = summarise_experiments(
        snakemake.params.experiments, map(pd.read_parquet, snakemake.input), snakemake.params.seed
    )
    write_parquet(scores, snakemake.output.table)
    Path(snakemake.output.text).write_text(scores_table(scores), encoding="utf-8")
