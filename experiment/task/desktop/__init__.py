"""The task in a window. Only `window` imports PsychoPy."""
