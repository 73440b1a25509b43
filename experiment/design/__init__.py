"""What a design says, the schedules that follow from it, and the built-in design files.

`schema` holds the `Design` itself, whose parts are in `phases`, `rating_scale`, `display`, `comparisons` and
`anovas`. `slots` and `structure` turn a design into the arrays that everything else reads, and `schedules` draws
trials from those.
"""
