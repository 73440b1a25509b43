from .behaviour.analysis import analyse
from .fitted_people import load_population
from .fitting.fit import fit
from .jobs import Runner
from .papers.reproduction import reproduce
from .papers.scoreboard import findings
from .planning.discrimination import discriminate
from .planning.generating_parameters import Uncertainty
from .planning.power import power
from .planning.preregistration import draft_preregistration
from .planning.recovery import recover
from .prediction.design_predictions import predict
from .prediction.tracing import trace
from .prediction.trial_predictions import predict_trials
from .report.output_folder import write_report
from .sources import load

__all__ = [
    "Runner",
    "Uncertainty",
    "analyse",
    "discriminate",
    "draft_preregistration",
    "findings",
    "fit",
    "load",
    "load_population",
    "power",
    "predict",
    "predict_trials",
    "recover",
    "reproduce",
    "trace",
    "write_report",
]
