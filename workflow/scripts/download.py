from ehrlens.download import download
from ehrlens.jobs import logged

with logged(snakemake.log[0]):
    download(snakemake.params.source, f"downloads/{snakemake.params.source}")
