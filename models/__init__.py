"""The learning models: trial table and parameters in, choice probabilities out."""

from .adit import Adit
from .alcove import Alcove
from .context import Context
from .core.encoding import ENCODINGS, Encoding
from .core.learner import Learner
from .core.model import Model
from .core.parameters import Parameter
from .core.quantities import State, Traced
from .core.registry import get_model, model_names
from .core.simulated_table import simulate
from .corner import Corner
from .dissimilarity import Dissimilarity
from .elimination import Elimination
from .exit import Exit
from .exit_gating import ExitGating
from .exit_shifts import ExitShifts
from .mackintosh import Mackintosh
from .novelty import CHEN_RANGES, Novelty
from .rescorla_wagner import RescorlaWagner

__all__ = [
    "CHEN_RANGES",
    "ENCODINGS",
    "Adit",
    "Alcove",
    "Context",
    "Corner",
    "Dissimilarity",
    "Elimination",
    "Encoding",
    "Exit",
    "ExitGating",
    "ExitShifts",
    "Learner",
    "Mackintosh",
    "Model",
    "Novelty",
    "Parameter",
    "RescorlaWagner",
    "State",
    "Traced",
    "get_model",
    "model_names",
    "simulate",
]
