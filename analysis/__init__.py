"""Statistics, fitting, planning, figures, reports and published results."""

from .fitting.comparison import fit
from .jobs import Runner
from .planning.discrimination import discriminate
from .planning.power import power
from .planning.recovery import Uncertainty, recover
from .report import write_report
from .reproduce import reproduce
from .sources import load
from .study import analyse

__all__ = [
    "Runner",
    "Uncertainty",
    "analyse",
    "discriminate",
    "fit",
    "load",
    "power",
    "recover",
    "reproduce",
    "write_report",
]
