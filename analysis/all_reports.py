"""Imports every report's module, each of which tells `report_of` how to show its kind of result."""

from .behaviour import analysis_report as analysis_report
from .fitting import fit_report as fit_report
from .papers import findings_report as findings_report
from .papers import reproduction_report as reproduction_report
from .planning import power_report as power_report
from .planning import preview_report as preview_report
from .planning import recovery_report as recovery_report
from .planning.deciding import deciding_report as deciding_report
from .prediction import prediction_report as prediction_report
from .prediction import trace_report as trace_report
