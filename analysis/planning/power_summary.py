"""Reading a saved report of `power`, to justify a sample size in a preregistration."""

import math
from pathlib import Path
from typing import Any

import pandas as pd

from ...experiment import Design, ExclusionRule, InputError
from ...experiment.files import file_digest
from ...experiment.study.analysis_plan import AnalysisPlan
from ...experiment.study.stored_results import read_manifest
from ...experiment.trials.dataset import WHOSE_PARAMETERS
from ...experiment.trials.response_kinds import RATING_ASSUMPTION
from ...experiment.validation import validate
from ..report.apa import Row, listed, percent
from .power_sentences import main_families
from .power_tables import NO_SIZE_WILL_DO

SIZES_TABLE = "sample_sizes.csv"


def to_do(request: str) -> str:
    """Mark something that only the researcher can answer."""
    return f"[TO DO: {request}]"


def power_sentences_for(plan: AnalysisPlan, report: str | Path | None) -> list[str]:
    """Write the paragraphs on a power analysis, from the folder of its `report` or from the report itself."""
    if report is None:
        return [to_do("Justify the sample size, or give `ibre preview` the folder of a power report with --power.")]
    settings, sizes = _read_report(Path(report))
    rows: list[Row] = list(sizes.loc[sizes["family"].isin(main_families(sizes))].to_dict("records"))
    several_designs = len(settings["designs"]) > 1
    needs = []
    without_size = []
    for row in rows:
        test = f"“{row['item']}” in {row['design']}" if several_designs else f"“{row['item']}”"
        if row["note"] in NO_SIZE_WILL_DO:
            without_size.append(f"{test} ({row['note']})")
        else:
            needs.append(f"{_size_needed(row['participants_holm'], settings['participants'])} for {test}")
    unit = "participants in each design" if several_designs else "participants"
    paragraph = [
        f"We estimated power from {settings['studies']:,} simulated studies for each sample size.",
        settings.get(WHOSE_PARAMETERS) or to_do("Name the model that was simulated, and its parameters."),
    ]
    if needs:
        paragraph.append(
            f"For {percent(settings['target'])} power, after any correction for multiple tests, the number of {unit} "
            f"is {listed(needs)}."
        )
    if without_size:
        paragraph.append(f"The simulation gives no sample size for {listed(without_size)}.")
    if any(design.has_ratings for design in plan.designs):
        paragraph.append(f"{RATING_ASSUMPTION} The noise in the simulated ratings was assumed too.")
    return [" ".join(paragraph), *map(to_do, _mismatches(plan, settings, rows))]


def _read_report(path: Path) -> tuple[dict[str, Any], pd.DataFrame]:
    folder = path.parent if path.is_file() else path
    result = read_manifest(folder).commands.get("power")
    if result is None:
        raise InputError(f"{path} holds no power report. Give the folder that `ibre power` wrote.")
    if file_digest(folder / SIZES_TABLE) != result.files.get(SIZES_TABLE):
        raise InputError(f"{folder / SIZES_TABLE} is missing, or has been edited. Run `ibre power` again.")
    names: Any = {"design": str, "item": str, "family": str}
    return result.settings, pd.read_csv(folder / SIZES_TABLE, dtype=names, keep_default_na=False, na_values=[""])


def _size_needed(size: float, tried: list[int]) -> str:
    if math.isnan(size):
        return f"over {tried[-1]:,}"
    if size == tried[0]:
        return f"at most {size:,.0f}"
    return f"{size:,.0f}"


def _mismatches(plan: AnalysisPlan, settings: dict[str, Any], rows: list[Row]) -> list[str]:
    """Say where the power report is not about this plan, and if the target falls short of it."""
    requests = []
    simulated = {validate(Design, design, "The power report") for design in settings["designs"]}
    if simulated != set(plan.designs):
        requests.append("The power report is of other designs, or of an earlier version of these. Run it again.")
    rule = {key: value for key, value in settings["exclusion"].items() if key in ExclusionRule.model_fields}
    if _accuracy_part(validate(ExclusionRule, rule, "The power report")) != _accuracy_part(plan.exclusion):
        requests.append("The power report used another exclusion rule. Run it again with --study.")
    sizes = [row["participants_holm"] for row in rows if not math.isnan(row["participants_holm"])]
    needed = int(max(sizes, default=0)) * len(simulated)
    if plan.target_n and plan.target_n < needed:
        requests.append(f"The target of {plan.target_n:,} is below the {needed:,} that these tests need. Say why.")
    return requests


def _accuracy_part(rule: ExclusionRule) -> ExclusionRule | None:
    """Keep what bears on simulated people, who answer no questions and miss no trials."""
    return rule.changed(answers={}, missing="omit") if rule.asks_for_accuracy else None
