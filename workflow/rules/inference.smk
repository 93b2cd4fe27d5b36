# The engine's shards and the trainer's checkpoints are in cache/, outside the outputs that Snakemake deletes on failure.


rule tune:
    input:
        pairs=lambda wildcards: pairs_of(wildcards, "tuning"),
        records=records_of,
    output:
        directory("tuned/{experiment}"),
    log:
        "logs/tuned/{experiment}.log",
    threads: workflow.cores
    params:
        task=lambda wildcards: experiment_of(wildcards).task,
        model=base_model,
        stamp=model_stamp,
        style=prompt_style,
        recipe=recipe,
    script:
        "../scripts/tune.py"


rule extract:
    input:
        pairs=pairs_of,
        records=records_of,
        tuned=tuned_of,
    output:
        "runs/{experiment}.parquet",
    log:
        "logs/runs/{experiment}.log",
    wildcard_constraints:
        experiment=one_of(task="ask", method=["llm", "seq2seq"]),
    threads: workflow.cores
    params:
        model=final_model,
        stamp=model_stamp,
        style=prompt_style,
    script:
        "../scripts/extract.py"


rule rerank:
    input:
        pairs=pairs_of,
        records=records_of,
        first_stage=first_stage_of,
        tuned=tuned_of,
    output:
        "runs/{experiment}.parquet",
    log:
        "logs/runs/{experiment}.log",
    wildcard_constraints:
        experiment=one_of(task="search", method=["llm", "monot5", "monobert"]),
    threads: workflow.cores
    params:
        model=final_model,
        stamp=model_stamp,
        style=prompt_style,
    script:
        "../scripts/rerank.py"
