from ehrlens.files import read_lots, write_lots
from ehrlens.jobs import logged
from ehrlens.records.layouts import lay_out

with logged(snakemake.log[0]):
    write_lots((lay_out(lot, snakemake.wildcards.layout) for lot in read_lots(snakemake.input[0])), snakemake.output[0])
