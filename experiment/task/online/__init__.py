"""A study in the participant's browser: compiling it, serving it, and collecting its results."""
