# Snakemake reads this on every run, as it lies beside the Snakefile.
rerun-incomplete: true
# Without `code`, which goes by a script's date. Each rule has a digest of its code among its parameters instead.
rerun-triggers: [mtime, params, input]
