"""The task in a window on a lab computer.

`launch` starts a run. `layout` turns each screen into a `scene`, `window` draws that, and `window_responder` turns
clicks and keys into answers, with `page_responder` for all but the trials. Only `window` imports PsychoPy.
"""
