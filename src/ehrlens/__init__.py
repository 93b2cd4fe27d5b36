"""Ask about patients and find cohorts in MIMIC's tables with local language models."""
