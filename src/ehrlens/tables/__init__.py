"""Raw MIMIC files to the five tables of MIMICSQL."""
