import hashlib
import json
import os
import re
import time
from dataclasses import asdict

from ehrlens.config import check_needs, validate
from ehrlens.datasets.mimicsql import SPLITS, question_files
from ehrlens.download import DOWNLOADS
from ehrlens.experiments import expand as expand_grids
from ehrlens.hub import OFFLINE_BY_US, cached_commits, moved_since_first_seen
from ehrlens.jobs import code_stamp, file_stamps, make_private, quieten_libraries, stopping_on_bad_input
from ehrlens.methods.plan.location import planner_file
from ehrlens.running.failures import Explainer
from ehrlens.running.locks import leave_if_replaced, take_over
from ehrlens.running.origin import check_format
from ehrlens.tables.columns import TABLES
from ehrlens.tables.sources import find_names, source_files

HOME, STARTED = Path(workflow.basedir), time.time()
quieten_libraries()


def code_of(script, *parts):
    """A digest of a rule's script and of these parts of the package."""
    return code_stamp(str(HOME / "workflow" / "scripts" / f"{script}.py"), *parts)


def absolute(path):
    return (STARTED_IN / Path(path).expanduser()).resolve()


def downloaded(name):
    return [f"downloads/{name}/{file}" for file in DOWNLOADS[name].files.values()]


def model_source(name):
    """A model's folder as an absolute path, or else its hub name."""
    return str(absolute(name)) if name and absolute(name).is_dir() else name


def model_stamps(name):
    """What changes when a model does: its folder's files, or its commit once the hub's has moved."""
    moved = [commit for model, commit in MOVED_MODELS.items() if model.startswith(f"{name}@")]
    return moved + file_stamps(sorted(p for p in absolute(name).glob("*") if p.is_file())) if name else []


def hub_models():
    """The names and revisions of the hub's models that this config uses."""
    methods = {experiment.method for experiment in EXPERIMENTS.values()}
    names = [e.model for e in EXPERIMENTS.values() if e.method != "bm25"] + [t.setup.model for t in TRIALS.values()]
    reranks = any(e.task == "search" and e.model and e.method != "bm25" for e in EXPERIMENTS.values())
    chooses = any(e.demos in ("query", "patient") for e in EXPERIMENTS.values())
    others = [config["planner"]["encoder"]]  # ask and search need it too
    others += [config["bertscore"]["model"]] * any(e.task == "ask" for e in EXPERIMENTS.values())
    others += [config["predict"]["encoder"]] * any(trial.setup.examples for trial in TRIALS.values())
    if "dense" in methods or chooses or (reranks and config["search"]["first_stage"] == "dense"):
        others += [config["dense"]["query_encoder"], config["dense"]["document_encoder"]]
    models = {(name, (config["engine"] | config["models"].get(name, {})).get("revision", "main")) for name in names}
    models |= {(name, "main") for name in others}
    return {(name, revision) for name, revision in models if name and not absolute(name).is_dir()}


def note_revisions():
    return moved_since_first_seen(cached_commits(HUB_MODELS), RESULTS / "origins" / "first_revisions.json")


def go_offline_if_downloaded():
    """Once the target `download` has fetched every model, no job asks the hub anything."""
    record = RESULTS / "downloads" / "models.json"
    fetched = json.loads(record.read_bytes() or "{}") if record.is_file() else None
    wanted = {f"{name}@{revision}" for name, revision in HUB_MODELS}
    if fetched is not None and wanted <= fetched.keys() & cached_commits(HUB_MODELS).keys():
        os.environ.setdefault("HF_HUB_OFFLINE", OFFLINE_BY_US)


def show_scores():
    scores = RESULTS / "scores.txt"
    if scores.exists() and scores.stat().st_mtime > STARTED:
        print(f"\n{scores.read_text(encoding='utf-8')}\nReport: {RESULTS / 'report.html'}")
        if ABSENT_SETS:
            print(f"Left out, as predict.data has no file for them: {', '.join(ABSENT_SETS)}")


with stopping_on_bad_input():
    validate(config, Path(workflow.basedir, "workflow/schemas/config.schema.yaml"))
    DEFAULTS = {key: config[key] for key in ("model", "features", "layout", "instruction")}
    EXPERIMENTS = expand_grids(config["experiments"], DEFAULTS)
    PUBLIC_SETS, ABSENT_SETS, TRIALS = {}, [], {}
    if config["predict"]["experiments"]:
        from ehrlens.predict.grid import expand_trials, find_sets  # loads pandas

        PUBLIC_SETS = find_sets(config["predict"], config["predict"]["data"] and absolute(config["predict"]["data"]))
        ABSENT_SETS = [name for name, file in PUBLIC_SETS.items() if not file]
        TRIALS = expand_trials(config["predict"], set(ABSENT_SETS))
    check_needs(EXPERIMENTS.values(), bool(TRIALS), config)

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
    if config["released"] not in (None, "download"):
        config["released"] = RELEASED
    config["predict"]["data"] = config["predict"]["data"] and str(absolute(config["predict"]["data"]))
    for table in config["predict"]["tables"].values():
        table.update({key: str(absolute(path)) for key, path in table.items()})
    RESULTS = absolute(config["results"])
    make_private(RESULTS)
    check_format(RESULTS)
    HUB_MODELS = hub_models()
    MOVED_MODELS = note_revisions()
    go_offline_if_downloaded()
    if workflow.is_main_process:
        take_over(RESULTS)
        logger.addFilter(Explainer(RESULTS))
    else:
        leave_if_replaced(RESULTS)

if config["engine"]["device"] == "cpu":  # for the planner and BERTScore too
    os.environ.update(CUDA_VISIBLE_DEVICES="")

if (HOME / "src").is_dir():  # so that a rule's conda environment finds a checkout's package
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [str(HOME / "src"), os.getenv("PYTHONPATH")])))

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
    experiment="[^/]+",
