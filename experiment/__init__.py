"""What a study is, and running it: designs, schedules, the trial table and the task.

The public names are listed in ``__init__.pyi``. Each is imported when it is first used, so that a command starts
without loading what it does not need.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
