"""The learning models: trial table and parameters in, choice probabilities out."""

from .encoding import ENCODINGS, Encoding
from .model import Model
from .novelty import CHEN_RANGES
from .parameters import Parameter
from .registry import get_model, model_names
from .simulation import simulate

__all__ = ["CHEN_RANGES", "ENCODINGS", "Encoding", "Model", "Parameter", "get_model", "model_names", "simulate"]
