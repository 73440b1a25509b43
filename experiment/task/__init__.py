"""The task that a participant takes.

`script` says what each of their `screens` holds, and `session` goes through those in order and saves the answers.
Nothing here needs a window: `desktop` draws the screens, and takes clicks and keys.
"""
