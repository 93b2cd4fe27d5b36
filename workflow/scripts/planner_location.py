import json
from pathlib import Path

from ehrlens.jobs import logged

with logged(snakemake.log[0]):
    Path(snakemake.output[0]).write_text(json.dumps(snakemake.params.planner))
