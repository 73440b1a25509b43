"""What was really run, gathered from the records: the facts of a Method section, free of anything personal."""

import json
from collections.abc import Iterable
from typing import Any

from ..design.schema import Design
from ..trials.dataset import Dataset
from .runs.run import Run
from .settings.sections import is_picture


def procedure_of(data: Dataset) -> dict[str, Any]:
    """Most keys list the distinct values met, and are empty where the records say nothing.

    `variants` has the facts of each different procedure, with its `conditions` and its number of `people`.
    """
    for record in data.records:
        if len(data.records) == 1 and "procedure" in record.about:
            return _exported(record.about["procedure"], data)
    present = set(data.participants)
    runs = [
        (record.run, record.designs[0])
        for record in data.records
        if record.run and record.kind != "simulated" and record.run.participant in present
    ]
    sittings = [sitting for run, _ in runs for sitting in run.sittings]
    screens = [sitting.screen for sitting in sittings if sitting.screen]
    return {
        "variants": _variants(runs),
        "screens": _distinct("{} × {}".format(*screen.size) for screen in screens),
        "calibration": _distinct(screen.calibration.method if screen.calibration else "none" for screen in screens),
        "ibre": _distinct(sitting.software.get("ibre") for sitting in sittings),
        "psychopy": _distinct(sitting.software.get("psychopy-lib") for sitting in sittings),
        "resumed": sum(len(run.sittings) > 1 for run, _ in runs),
        "models": _distinct(record.about.get("model") for record in data.records),
        "sources": _distinct(record.about.get("source") or None for record in data.records),
    }


def _variants(runs: list[tuple[Run, Design]]) -> list[dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    known: dict[tuple, dict[str, Any]] = {}
    for run, design in runs:
        key = (run.settings, design.name, run.condition)
        if key not in known:
            facts = _facts(run, design)
            known[key] = found.setdefault(json.dumps(facts), facts | {"conditions": [], "people": 0})
            if [design.name, run.condition] not in known[key]["conditions"]:
                known[key]["conditions"].append([design.name, run.condition])
        known[key]["people"] += 1
    return list(found.values())


def _facts(run: Run, design: Design) -> dict[str, Any]:
    """Only the settings that this design brings into play."""
    settings, timing, phases = run.settings, run.settings.timing, design.phases
    looks, names = settings.cue_looks(design)[: len(design.cues)], settings.box_names(design)
    taught = any(item.outcome for phase in phases if not phase.watch for item in phase.items)
    asked = {name: each.when for name, each in settings.questions.items() if each.when != "never"}
    return {
        "cues": "colours" if design.display.has_heights else "pictures" if any(map(is_picture, looks)) else "words",
        "missing_cue": "" if design.display.has_heights else settings.words.missing_cue,
        "outcome_names": sorted(names),
        "keys": list(settings.answer_keys(design)) if settings.by_keys else [],
        "feedback_ms": [timing.feedback_ms] if taught else [],
        "gap_ms": [timing.gap_ms],
        "acknowledge_ms": timing.acknowledge_ms,
        "limit_ms": timing.limit_ms,
        "watch_ms": timing.watch_ms if any(phase.watch for phase in phases) else 0,
        "confidence": settings.answering.confidence,
        "confidence_scale": [
            settings.answering.confidence_points,
            settings.text.least_confident,
            settings.text.most_confident,
        ],
        "example": settings.pages.example,
        "checks": len(settings.checks),
        "rest_every": settings.pages.rest_every if settings.pages.rest_every < design.length else 0,
        "progress_bar": settings.pages.progress_bar,
        "questions": asked | ({"colour_vision": "before"} if settings.colour_vision.ask else {}),
    }


def _exported(facts: dict[str, Any], data: Dataset) -> dict[str, Any]:
    """An export's own facts. Format 1 knew one procedure, and listed its timings."""
    if "variants" in facts:
        return facts
    variant = {
        "cues": "colours" if any(design.display.has_heights for design in data.designs) else "words",
        **{key: facts[key] for key in ("outcome_names", "feedback_ms", "gap_ms")},
    }
    return facts | {"variants": [variant] if facts["gap_ms"] else []}


def _distinct(values: Iterable[Any]) -> list[Any]:
    return sorted({value for value in values if value is not None})
