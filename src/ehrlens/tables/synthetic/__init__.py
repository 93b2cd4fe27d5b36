"""A seeded, invented cohort, written as raw MIMIC-III files."""
