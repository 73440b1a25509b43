"""The search for an experiment on which two families of models predict opposite results."""
