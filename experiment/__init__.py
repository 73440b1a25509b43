"""What a study is, and running it: designs, schedules, the trial table and the task."""

from .dataset import Dataset
from .design import KALISH, Design, design_names, load_design, load_designs
from .errors import InputError, unknown
from .exporting import export_study
from .importing import import_study
from .loading import load_data
from .sample import Sample
from .schedules import check_participants, derive_seed, draw_sample, schedule, stream
from .status import study_status
from .structure import ROLES, structure_of
from .study import ExclusionRule, init_study

__all__ = [
    "KALISH",
    "ROLES",
    "Dataset",
    "Design",
    "ExclusionRule",
    "InputError",
    "Sample",
    "check_participants",
    "derive_seed",
    "design_names",
    "draw_sample",
    "export_study",
    "import_study",
    "init_study",
    "load_data",
    "load_design",
    "load_designs",
    "schedule",
    "stream",
    "structure_of",
    "study_status",
    "unknown",
]
