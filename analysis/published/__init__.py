"""The results that the papers printed."""
