rule features:
    input:
        tables=TABLE_FILES + DICTIONARY_FILES,
        admissions=["datasets/pool.parquet", "datasets/ask.parquet"],
    output:
        "records/{features}.parquet",
    log:
        "logs/records/{features}.log",
    params:
        seed=config["seed"],
        code=code_stamp("records", "seeds.py"),
    script:
        "../scripts/features.py"


rule records:
    input:
        "records/{features}.parquet",
    output:
        "records/{features}-{layout}.parquet",
    log:
        "logs/records/{features}-{layout}.log",
    script:
        "../scripts/records.py"
