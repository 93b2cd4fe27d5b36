import pandas as pd

from ehrlens.jobs import log, logged
from ehrlens.tables.ingest import ingest

with logged(snakemake.log[0]):
    names = next(iter(snakemake.input.names), None)
    ingest(
        snakemake.params.folder,
        "tables",
        conventions=snakemake.params.conventions,
        names=names,
        threads=snakemake.threads,
    )
    log.info("source rows:\n%s", pd.read_parquet("tables/counts.parquet").to_string(index=False))
