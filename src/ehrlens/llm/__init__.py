"""Language models that score and generate, on whole lists of prompts."""
