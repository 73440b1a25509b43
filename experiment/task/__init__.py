"""The task. The trial loop (`session`) knows nothing of drawing, and only `window` imports PsychoPy."""
