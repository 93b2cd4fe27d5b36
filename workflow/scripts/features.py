import pandas as pd

from ehrlens.files import write_lots
from ehrlens.jobs import logged
from ehrlens.records.features import feature_lots

with logged(snakemake.log[0]):
    admissions = [hadm_id for path in snakemake.input.admissions for hadm_id in pd.read_parquet(path)["hadm_id"]]
    write_lots(
        feature_lots("tables", admissions, snakemake.wildcards.features, snakemake.params.seed), snakemake.output[0]
    )
