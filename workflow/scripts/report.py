import pandas as pd

from ehrlens.jobs import logged
from ehrlens.report.page import write_report
from ehrlens.report.provenance import settings_used, shortened_records, training_counts

with logged(snakemake.log[0]):
    write_report(
        snakemake.output[0],
        pd.read_parquet(snakemake.input.scores),
        rows=pd.read_parquet(snakemake.input.rows),
        questions=pd.concat(
            [pd.read_parquet(snakemake.input.questions), *map(training_counts, snakemake.input.training)]
        ),
        shortened=shortened_records(snakemake.input.runs),
        settings=settings_used(snakemake.params.config),
    )
