"""The study file, and the settings that it gives to each run."""
