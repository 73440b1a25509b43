from .design.catalogue import KALISH, Designs, design_names, load_design, load_designs
from .design.roles import ROLES
from .design.schema import Design
from .design.seeds import derive_seed, stream
from .design.structure import structure_of
from .errors import InputError, unknown
from .exchange.exporting import export_study
from .exchange.importing import draft_mapping, import_study
from .study.folder import init_study
from .study.roster.loading import load_data
from .study.roster.merging import merge_studies
from .study.roster.renaming import rename
from .study.roster.status import study_status
from .study.roster.withdrawal import withdraw
from .task.online.collecting.collection import collect
from .task.online.publishing import publish
from .task.online.serving.server import serve
from .trials.dataset import Dataset
from .trials.drawing import check_participants, draw_sample, schedule
from .trials.exclusion import ExclusionRule
from .trials.sample import Sample

__all__ = [
    "KALISH",
    "ROLES",
    "Dataset",
    "Design",
    "Designs",
    "ExclusionRule",
    "InputError",
    "Sample",
    "check_participants",
    "collect",
    "derive_seed",
    "design_names",
    "draft_mapping",
    "draw_sample",
    "export_study",
    "import_study",
    "init_study",
    "load_data",
    "load_design",
    "load_designs",
    "merge_studies",
    "publish",
    "rename",
    "schedule",
    "serve",
    "stream",
    "structure_of",
    "study_status",
    "unknown",
    "withdraw",
]
