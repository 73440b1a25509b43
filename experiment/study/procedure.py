"""What was really run, gathered from the records: the facts of a Method section, free of anything personal."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from ..design.schema import Design
from ..trials.dataset import Dataset
from . import older_formats
from .runs.records import Record
from .settings.run_settings import Settings
from .settings.sections import is_picture


def procedure_of(data: Dataset) -> dict[str, Any]:
    """Gather the facts of how the task was run. An export carries them in its record.

    Most keys list the distinct values that were met, and are empty where the records say nothing. ``variants`` has
    the facts of each different procedure, with its ``conditions`` and its number of ``people``.
    """
    if len(data.records) == 1 and "procedure" in data.records[0].about:
        return older_formats.exported_procedure(data.records[0].about["procedure"], data.designs)
    present = set(data.participants)
    records = [
        record
        for record in data.records
        if record.run and record.kind != "simulated" and record.run.participant in present
    ]
    sittings = [sitting for record in records for sitting in record.session.sittings]
    screens = [sitting.screen for sitting in sittings if sitting.screen]
    in_the_lab = [sitting for record in records if not record.session.online for sitting in record.session.sittings]
    return {
        "variants": _variants(records),
        "screens": _distinct("{} × {}".format(*sitting.screen.size) for sitting in in_the_lab if sitting.screen),
        "calibration": _distinct(screen.calibration.method if screen.calibration else "none" for screen in screens),
        "ibre": _distinct(sitting.software.get("ibre") for sitting in sittings),
        "psychopy": _distinct(sitting.software.get("psychopy-lib") for sitting in sittings),
        "resumed": sum(len(record.session.sittings) > 1 for record in records),
        "online": sum(record.session.online is not None for record in records),
        "models": _distinct(record.about.get("model") for record in data.records),
        "sources": _distinct(record.about.get("source") or None for record in data.records),
    }


def _variants(records: Sequence[Record]) -> list[dict[str, Any]]:
    """Group the runs by their procedure. Runs whose settings differ only where it does not show are one group."""
    alike: dict[tuple[Settings, str, str], list[Record]] = {}
    for record in records:
        run = record.session
        alike.setdefault((run.settings, record.designs[0].name, run.condition), []).append(record)
    variants: dict[str, dict[str, Any]] = {}
    for (settings, design_name, condition), same in alike.items():
        facts = _facts(settings, same[0].designs[0])
        variant = variants.setdefault(json.dumps(facts), facts | {"conditions": [], "people": 0})
        if [design_name, condition] not in variant["conditions"]:
            variant["conditions"].append([design_name, condition])
        variant["people"] += len(same)
    return list(variants.values())


def _facts(settings: Settings, design: Design) -> dict[str, Any]:
    """Give only the settings that this design brings into play."""
    timing = settings.timing
    answering = settings.answering
    pages = settings.pages
    cues = _kind_of_cues(settings, design)
    has_feedback = any(item.outcome for phase in design.phases if not phase.watch for item in phase.items)
    has_watching = any(phase.watch for phase in design.phases)
    scales = [phase.rate for phase in design.phases if phase.rate]
    questions = {name: question.when for name, question in settings.questions.items() if question.when != "never"}
    if settings.colour_vision.ask:
        questions["colour_vision"] = "before"
    return {
        "cues": cues,
        "missing_cue": "" if cues == "colours" else settings.words.missing_cue,
        "outcome_names": sorted(settings.box_names(design)),
        "names_by_label": _names_by_label(settings, design),
        "keys": list(settings.answer_keys(design)) if settings.by_keys else [],
        "feedback_ms": [timing.feedback_ms] if has_feedback else [],
        "gap_ms": [timing.gap_ms],
        "jitter_ms": timing.jitter_ms,
        "fixation_ms": timing.fixation_ms,
        "acknowledge_ms": timing.acknowledge_ms,
        "limit_ms": timing.limit_ms,
        "watch_ms": timing.watch_ms if has_watching else 0,
        "confidence": answering.confidence,
        "confidence_scale": [answering.confidence_points, settings.text.least_confident, settings.text.most_confident],
        "asks_choice": any(phase.response == "choice" for phase in design.phases),
        "rating_styles": sorted({"points" if scale.has_points else "slider" for scale in scales}),
        "rating_labels": [settings.text.least_likely, settings.text.most_likely] if design.has_ratings else [],
        "example": pages.example,
        "checks": len(settings.checks),
        "rest_every": pages.rest_every if pages.rest_every < design.length else 0,
        "progress_bar": pages.progress_bar,
        "questions": questions,
    }


def _names_by_label(settings: Settings, design: Design) -> dict[str, str]:
    """Give each outcome's name, or nothing if the names were shuffled for each person."""
    if settings.story(design).is_shuffled:
        return {}
    return dict(zip(design.outcomes, settings.box_names(design), strict=True))


def _kind_of_cues(settings: Settings, design: Design) -> str:
    if design.display.has_heights:
        return "colours"
    looks = settings.cue_looks(design)[: len(design.cues)]
    return "pictures" if any(map(is_picture, looks)) else "words"


def _distinct(values: Iterable[Any]) -> list[Any]:
    return sorted({value for value in values if value is not None})
