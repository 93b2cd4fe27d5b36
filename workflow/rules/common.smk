import hashlib
import re
import time

from ehrlens.config import check_needs, validate
from ehrlens.datasets.mimicsql import SPLITS, question_files
from ehrlens.download import DOWNLOADS
from ehrlens.experiments import expand as expand_grids
from ehrlens.jobs import code_stamp, file_stamps, make_private, quieten_libraries, stopping_on_bad_input
from ehrlens.methods.plan.location import planner_file
from ehrlens.tables.columns import TABLES
from ehrlens.tables.sources import find_names, source_files

STARTED, STARTED_IN = time.time(), Path.cwd()
quieten_libraries()


def absolute(path):
    return (STARTED_IN / Path(path).expanduser()).resolve()


def downloaded(name):
    return [f"downloads/{name}/{file}" for file in DOWNLOADS[name].files.values()]


def model_source(name):
    """A model's folder as an absolute path, or else its hub name."""
    return str(absolute(name)) if name and absolute(name).is_dir() else name


def model_stamps(name):
    return file_stamps(sorted(p for p in absolute(name).glob("*") if p.is_file())) if name else []


def show_scores():
    scores = RESULTS / "scores.txt"
    if scores.exists() and scores.stat().st_mtime > STARTED:
        print(f"\n{scores.read_text(encoding='utf-8')}\nReport: {RESULTS / 'report.html'}")


with stopping_on_bad_input():
    validate(config, Path(workflow.basedir, "workflow/schemas/config.schema.yaml"))
    DEFAULTS = {key: config[key] for key in ("model", "features", "layout", "instruction")}
    EXPERIMENTS = expand_grids(config["experiments"], DEFAULTS)
    check_needs(EXPERIMENTS.values(), config)

    if config["mimic"] == "synthetic":
        MIMIC, RAW_FILES, RAW_STAMPS = "synthetic", ["synthetic"], []
    elif config["mimic"] in ("mimic-iii-demo", "mimic-iv-demo"):
        MIMIC, RAW_FILES, RAW_STAMPS = f"downloads/{config['mimic']}", downloaded(config["mimic"]), []
    else:
        MIMIC = config["mimic"] = str(absolute(config["mimic"]))
        RAW_FILES, RAW_STAMPS = [], file_stamps(source_files(MIMIC))

    if config["mimicsql"] == "download":
        QUESTION_FILES = [f"downloads/mimicsql/{split}.json" for split in SPLITS]
        NAMES_FILE = ["downloads/mimicsql/id2name.csv"]
    elif config["mimicsql"]:
        config["mimicsql"] = str(absolute(config["mimicsql"]))
        QUESTION_FILES = question_files(config["mimicsql"])
        NAMES_FILE = list(filter(None, [find_names(config["mimicsql"])]))
    else:
        QUESTION_FILES, NAMES_FILE = [], []

    if config["released"] == "download":
        RELEASED, RELEASED_FILES, RELEASED_STAMPS = "downloads/released", downloaded("released"), []
    elif config["released"]:
        from ehrlens.datasets.from_released import released_files  # loads pandas

        RELEASED = str(absolute(config["released"]))
        RELEASED_FILES, RELEASED_STAMPS = [], file_stamps(released_files(RELEASED))
    else:
        RELEASED, RELEASED_FILES, RELEASED_STAMPS = None, [], []

    SYNTHETIC_KEYS = ["synthetic", "seed"] if config["mimic"] == "synthetic" else []
    RESULTS = absolute(config["results"])
    make_private(RESULTS)

TABLE_FILES = expand("tables/{table}.parquet", table=TABLES)
DICTIONARY_FILES = expand("tables/dictionary_{table}.parquet", table=["diagnoses", "procedures", "lab"])

# The planner learns from MIMICSQL's train split, or from dev where there is none.
TRAINING_FILE = [file for file in QUESTION_FILES if Path(file).stem != "test"][:1]
TRAINING_KEY = [hashlib.sha256(f.read_bytes()).hexdigest() if isinstance(f, Path) else f for f in TRAINING_FILE]
config["planner"]["encoder"] = model_source(config["planner"]["encoder"])
BASE_PLANNER = planner_file(config["planner"], model_stamps(config["planner"]["encoder"]))
MIMICSQL_PLANNER = planner_file(Path(BASE_PLANNER).name, TRAINING_KEY)
USERS_PLANNER = MIMICSQL_PLANNER if TRAINING_FILE else BASE_PLANNER
SCORED_PLANNER = "planner/for_scoring.safetensors" if QUESTION_FILES or RELEASED else BASE_PLANNER


def mimicsql_stamps(files):
    return [] if config["mimicsql"] == "download" else file_stamps(files)


wildcard_constraints:
    task="ask|search",
    features="all|all_avg|rnd|rnd_avg",
    layout="txt|xsep|compact",
    part="scored|tuning",
    bm25="bm25|bm25-lucene",
