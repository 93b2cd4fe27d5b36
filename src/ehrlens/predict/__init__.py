"""Predict a label from a table, with few labels or none: TabLLM, SERSAL, a prior over the columns, and baselines."""
