from ehrlens.download import download
from ehrlens.running.job import running

with running(snakemake):
    download(snakemake.params.source, f"downloads/{snakemake.params.source}")
