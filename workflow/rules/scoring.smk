# The methods that turn a question into a query are scored as MIMICSQL scores them, too.
ON_MIMICSQL = names_of(task="ask", method=["plan", "treqs"]) if QUESTION_FILES else []


rule score_answers:
    input:
        answers="runs/{experiment}.parquet",
        gold="datasets/scored/ask.parquet",
        execution=lambda w: [f"scores/execution/{w.experiment}.parquet"] * (w.experiment in ON_MIMICSQL),
    output:
        "scores/{experiment}.parquet",
    log:
        "logs/scores/{experiment}.log",
    wildcard_constraints:
        experiment=one_of(task="ask"),
    threads: workflow.cores
    params:
        model=lambda _: model_source(config["bertscore"]["model"]),
        layer=config["bertscore"]["layer"],
        code=code_stamp("scoring"),
    script:
        "../scripts/score_answers.py"


rule score_ranking:
    input:
        ranking="runs/{experiment}.parquet",
        queries="datasets/scored/search.parquet",
        qrels="datasets/qrels.parquet",
    output:
        scores="scores/{experiment}.parquet",
        trec="trec/{experiment}.run",
    log:
        "logs/scores/{experiment}.log",
    wildcard_constraints:
        experiment=one_of(task="search"),
    params:
        code=code_stamp("scoring"),
    script:
        "../scripts/score_ranking.py"


rule scores:
    input:
        expand("scores/{experiment}.parquet", experiment=EXPERIMENTS),
    output:
        table="scores.parquet",
        text="scores.txt",
    log:
        "logs/scores.log",
    params:
        experiments=lambda _: [experiment.settings() for experiment in EXPERIMENTS.values()],
        seed=config["seed"],
        code=code_stamp("report"),
    script:
        "../scripts/scores.py"


rule report:
    input:
        scores="scores.parquet",
        runs=expand("runs/{experiment}.parquet", experiment=EXPERIMENTS),
        rows="tables/counts.parquet",
        questions="datasets/counts.parquet",
        training=["datasets/mimicsql_training.parquet"] * bool(TRAINING_FILE and names_of(method=["plan", "treqs"])),
    output:
        "report.html",
    log:
        "logs/report.log",
    params:
        config=lambda _: {key: value for key, value in config.items() if key != "results"},
    script:
        "../scripts/report.py"
