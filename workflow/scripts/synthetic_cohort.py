from ehrlens.jobs import logged
from ehrlens.tables.synthetic.cohort import write_cohort

with logged(snakemake.log[0]):
    write_cohort(snakemake.output[0], seed=snakemake.params.seed, **snakemake.params.size)
