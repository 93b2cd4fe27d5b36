import pandas as pd

from ehrlens.datasets.examples import search_examples
from ehrlens.files import write_parquet
from ehrlens.jobs import logged
from ehrlens.retrieve import bm25

with logged(snakemake.log[0]):
    search, qrels = pd.read_parquet(snakemake.input.search), pd.read_parquet(snakemake.input.qrels)
    ranking = bm25.search(snakemake.input.folder, search, depth=1000)
    write_parquet(search_examples(search, qrels, ranking, snakemake.params.each), snakemake.output[0])
