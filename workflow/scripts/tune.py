import pandas as pd

from ehrlens.jobs import logged
from ehrlens.llm import load
from ehrlens.llm.tuning import Recipe
from ehrlens.methods.llm.prompts import style_of
from ehrlens.methods.llm.tuning import tune_on_pairs
from ehrlens.methods.monobert import MonoBert

with logged(snakemake.log[0]):
    pairs, records = map(pd.read_parquet, snakemake.input)
    model, style, recipe = snakemake.params.model, snakemake.params.style, Recipe(**snakemake.params.recipe)
    if style["method"] == "monobert":
        MonoBert(model["name"], model["device"]).tune(
            pairs, records, style["layout"], snakemake.output[0], recipe, "cache"
        )
    else:
        task, lora = snakemake.params.task, style["method"] == "llm"
        tune_on_pairs(
            load(**model), task, pairs, records, style_of(**style), snakemake.output[0], recipe, "cache", lora
        )
