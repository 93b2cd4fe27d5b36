rule synthetic_cohort:
    output:
        directory("synthetic"),
    log:
        "logs/synthetic.log",
    params:
        size=config["synthetic"],
        seed=config["seed"],
        code=code_stamp("tables/synthetic"),
    script:
        "../scripts/synthetic_cohort.py"


for source in DOWNLOADS:

    rule:
        name:
            f"download_{source.replace('-', '_')}"
        output:
            downloaded(source),
        log:
            f"logs/downloads/{source}.log",
        params:
            source=source,
        script:
            "../scripts/download.py"


rule ingest:
    input:
        raw=RAW_FILES,
        names=NAMES_FILE,
    output:
        TABLE_FILES,
        DICTIONARY_FILES,
        "tables/counts.parquet",
        "tables/source.json",
    log:
        "logs/tables.log",
    threads: workflow.cores
    params:
        folder=lambda _: MIMIC,
        source=lambda _: {key: config[key] for key in ["mimic", "mimicsql", "conventions"] + SYNTHETIC_KEYS},
        files=lambda _: RAW_STAMPS + mimicsql_stamps(NAMES_FILE),
        code=code_stamp("tables"),
    script:
        "../scripts/ingest.py"
