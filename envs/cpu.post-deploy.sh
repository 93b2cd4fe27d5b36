#!/usr/bin/env bash
# ehrlens uses only the jar in Pyserini, whose own requirements are many.
pip install --no-deps pyserini==1.6.0 pyjnius==1.9.0
