rule search_examples:
    input:
        search="datasets/search.parquet",
        qrels="datasets/qrels.parquet",
        folder="index/bm25-{features}-txt",
    output:
        "examples/search-{features}.parquet",
    log:
        "logs/examples/search-{features}.log",
    params:
        each=config["tuning"]["negatives"],
        code=code_stamp("datasets/examples.py"),
    script:
        "../scripts/search_examples.py"


def pair_sources(wildcards):
    experiment, sources = experiment_of(wildcards), {}
    if wildcards.part == "scored":
        sources["scored"] = f"datasets/scored/{experiment.task}.parquet"
        if experiment.task == "search":
            sources["first_stage"] = first_stage_of(wildcards)
    if wildcards.part == "tuning" or experiment.shots:
        search = f"examples/search-{experiment.features}.parquet"
        sources["examples"] = "datasets/ask.parquet" if experiment.task == "ask" else search
    return sources | ({"records": records_of(wildcards)} if experiment.demos == "patient" else {})


def pair_limits(wildcards):
    if wildcards.part == "tuning":
        return {key: tuning_settings(wildcards)[key] for key in ("train_examples", "dev_examples")}
    return {"candidates": config["search"]["candidates"]} if experiment_of(wildcards).task == "search" else {}


rule pairs:
    """What an experiment's model will read, with the demonstrations chosen."""
    input:
        unpack(pair_sources),
    output:
        "pairs/{part}/{experiment}.parquet",
    log:
        "logs/pairs/{part}/{experiment}.log",
    threads: lambda wildcards: workflow.cores if demo_settings(wildcards)["encoders"] else 1
    params:
        limits=pair_limits,
        demos=demo_settings,
        seed=config["seed"],
        code=code_stamp("methods/pairs.py"),
    script:
        "../scripts/pairs.py"


rule describe:
    """For the layout sgen: the model's own description of each record, given the question."""
    input:
        pairs=rules.pairs.output[0],
        records=records_of,
    output:
        "descriptions/{part}/{experiment}.parquet",
    log:
        "logs/descriptions/{part}/{experiment}.log",
    threads: workflow.cores
    params:
        model=base_model,
        stamp=model_stamp,
        sgen=lambda _: config["sgen"],
    script:
        "../scripts/describe.py"
