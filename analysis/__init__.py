"""Statistics, fitting, planning, figures, reports and published results."""

from ..models.core.choosing_people import load_population

# Importing a report's module tells `write_report` how to show that kind of result.
from .behaviour import analysis_report as analysis_report
from .behaviour.analysis import analyse
from .fitting import fit_report as fit_report
from .fitting.fit import fit
from .jobs import Runner
from .papers import findings_report as findings_report
from .papers import reproduction_report as reproduction_report
from .papers.reproduction import reproduce
from .papers.scoreboard import findings
from .planning import power_report as power_report
from .planning import preview_report as preview_report
from .planning import recovery_report as recovery_report
from .planning.deciding import deciding_report as deciding_report
from .planning.discrimination import discriminate
from .planning.generating_parameters import Uncertainty
from .planning.power import power
from .planning.preregistration import draft_preregistration
from .planning.recovery import recover
from .prediction import prediction_report as prediction_report
from .prediction import trace_report as trace_report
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
