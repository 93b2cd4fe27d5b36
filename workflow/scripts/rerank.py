import pandas as pd

from ehrlens.files import write_parquet
from ehrlens.jobs import logged
from ehrlens.llm import load
from ehrlens.methods.llm.inference import judge
from ehrlens.methods.llm.prompts import style_of
from ehrlens.methods.monobert import MonoBert
from ehrlens.methods.pairs import reranked

with logged(snakemake.log[0]):
    pairs, records, first_stage = map(pd.read_parquet, snakemake.input[:3])
    model, style = snakemake.params.model, snakemake.params.style
    if style["method"] == "monobert":
        judged = MonoBert(model["name"], model["device"]).judge(pairs, records, style["layout"])
    else:
        judged = judge(load(**model, cache="cache"), pairs, records, style_of(**style))
    write_parquet(reranked(first_stage, judged), snakemake.output[0])
