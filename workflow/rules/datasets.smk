rule datasets:
    input:
        tables=TABLE_FILES + DICTIONARY_FILES,
        questions=QUESTION_FILES,
        released=RELEASED_FILES,
    output:
        expand("datasets/{name}.parquet", name=["ask", "search", "qrels", "pool", "execution", "counts"]),
    log:
        "logs/datasets.log",
    params:
        sizes=config["datasets"],
        conventions=config["conventions"],
        seed=config["seed"],
        released=lambda _: RELEASED,
        files=lambda _: mimicsql_stamps(QUESTION_FILES) + RELEASED_STAMPS,
        code=code_stamp("datasets", "query", "seeds.py"),
    script:
        "../scripts/build_datasets.py"


rule scored_sample:
    input:
        "datasets/{task}.parquet",
    output:
        "datasets/scored/{task}.parquet",
    log:
        "logs/datasets/scored/{task}.log",
    params:
        most=lambda wildcards: config[wildcards.task]["questions" if wildcards.task == "ask" else "queries"],
        seed=config["seed"],
    script:
        "../scripts/scored_sample.py"


rule trec_qrels:
    input:
        qrels="datasets/qrels.parquet",
        scored=lambda wildcards: ["datasets/scored/search.parquet"] * (wildcards.split == "scored"),
    output:
        "trec/{split}.qrels",
    log:
        "logs/trec/{split}.qrels.log",
    wildcard_constraints:
        split="train|dev|test|scored",
    script:
        "../scripts/trec_qrels.py"


rule mimicsql_training:
    """MIMICSQL's questions for the methods that learn from it, with those that will be scored marked."""
    input:
        questions=TRAINING_FILE,
        datasets=expand("datasets/{name}.parquet", name=["ask", "search", "execution"]),
    output:
        "datasets/mimicsql_training.parquet",
    log:
        "logs/datasets/mimicsql_training.log",
    script:
        "../scripts/mimicsql_training.py"
