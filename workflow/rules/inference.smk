# The engine keeps its shards in cache/, outside the rules' outputs, which Snakemake deletes when a job fails.


rule extract:
    input:
        questions="datasets/scored/ask.parquet",
        records=lambda wildcards: f"records/{experiment_of(wildcards).features}.parquet",
    output:
        "runs/{experiment}.parquet",
    log:
        "logs/runs/{experiment}.log",
    wildcard_constraints:
        experiment=one_of(names_of(task="ask", method="llm")),
    threads: workflow.cores
    params:
        llm=llm_settings,
        new_tokens=config["ask"]["new_tokens"],
    script:
        "../scripts/extract.py"


rule rerank:
    input:
        queries="datasets/scored/search.parquet",
        records=lambda wildcards: f"records/{experiment_of(wildcards).features}.parquet",
        first_stage=lambda w: f"runs/{experiment_of(w).first_stage(config['search']['first_stage']).name}.parquet",
    output:
        "runs/{experiment}.parquet",
    log:
        "logs/runs/{experiment}.log",
    wildcard_constraints:
        experiment=one_of(names_of(task="search", method="llm")),
    threads: workflow.cores
    params:
        llm=llm_settings,
        candidates=config["search"]["candidates"],
    script:
        "../scripts/rerank.py"
