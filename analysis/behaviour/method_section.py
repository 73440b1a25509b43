"""Drafting a paper's Method section from the trials and their records. It states nothing that they do not show."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

from ...experiment import Dataset, Sample, stream
from ...experiment.design.heights import Distribution
from ...experiment.design.phases import Criterion
from ...experiment.study.procedure import procedure_of
from ..report.apa import listed, people
from ..report.data_summary import SIMULATED_KINDS
from .analysis import Analysis
from .condition_labels import ConditionLabels, Conditions, share_names
from .phase_summaries import PhaseSummary, trial_name
from .procedure_section import answers_sentence, procedure_paragraphs
from .rule_sentences import exclusion_sentence

HEIGHTS_COMPARED = 5000
"""How many logged heights, at most, are compared with as many draws from the design's distribution."""
HEIGHTS_ALPHA = 1e-4
"""The heights are taken to follow the design unless a Kolmogorov-Smirnov test gives a p as small as this."""


def method(analysis: Analysis, conditions: Conditions, summaries: Mapping[str, Sequence[PhaseSummary]]) -> list[str]:
    """Write the paragraphs on the participants, on each condition, on the procedure and on the analysis."""
    data = analysis.data
    assert isinstance(data, Dataset)
    exclusions = exclusion_sentence(analysis.rule, len(analysis.exclusions))
    paragraphs = [f"{_participants(data, conditions)} {exclusions}"]
    for sample in data.samples:
        paragraphs.append(_condition_paragraph(sample, conditions[sample.name], summaries[sample.name]))
    return [*paragraphs, *procedure_paragraphs(data), _analysis_paragraph(analysis, conditions)]


def _participants(data: Dataset, conditions: Conditions) -> str:
    facts = procedure_of(data)
    text = f"Participants. The data are from {people(len(data.participants))}"
    if data.kinds and data.kinds <= SIMULATED_KINDS:
        text += f", simulated from {listed(facts['models']) or 'a model'}"
    if len(data.samples) > 1:
        sizes = [f"{len(sample)} in {conditions[sample.name].title}" for sample in data.samples]
        text += f": {listed(sizes)}"
    text += "."
    if facts["sources"]:
        text += f" The source is {listed(facts['sources'])}."
    if data.left_out:
        text += f" {len(data.left_out)} other runs (unfinished, declined, withdrawn or not of people) were left out."
    return text + answers_sentence(data)


def _condition_paragraph(sample: Sample, condition: ConditionLabels, summaries: Sequence[PhaseSummary]) -> str:
    design = sample.design
    cues = f"{len(design.cues)} cues"
    if design.display.has_heights:
        cues += ", shown as bars,"
    sentences = [f"{condition.heading}. There were {cues} and {len(design.outcomes)} outcomes."]
    for summary in summaries:
        sentences += _phase_sentences(sample, summary)
    sentences += _height_sentences(sample)
    return " ".join(sentences)


def _phase_sentences(sample: Sample, summary: PhaseSummary) -> list[str]:
    sentences = [_trials_sentence(sample, summary)]
    if summary.phase.until and summary.stopped_right.all():
        sentences.append(_criterion_sentence(summary.phase.until, summary))
    if summary.watched:
        part = "" if summary.watched == 1 else f" on {summary.watched:.0%} of its trials"
        sentences.append(f"Participants only watched{part}, and made no choice.")
        return sentences
    if summary.offered != [sample.design.outcomes]:
        sets = "; or ".join(listed(outcomes) for outcomes in summary.offered)
        sentences.append(f"The outcomes on offer were {sets}.")
    if not summary.answered:
        sentences.append("The data hold no responses for it.")
    return sentences


def _trials_sentence(sample: Sample, summary: PhaseSummary) -> str:
    """Say how many trials a phase had, and of what."""
    phase = summary.phase
    fewest = summary.trials.min()
    most = summary.trials.max()
    number = f"{fewest}" if fewest == most else f"{fewest} to {most}"
    opening = f"The {phase.name} phase had {number} trials"
    if phase.is_test:
        slots = np.unique(sample.slots[sample.phases == sample.design.phases.index(phase)])
        tested = listed(dict.fromkeys(sample.structure.labels[slot] for slot in slots))
        taught = listed(dict.fromkeys(item for item, outcome in summary.shown if outcome))
        feedback = f"feedback only on {taught}" if taught else "no feedback"
        return f"{opening}, of {tested}, with {feedback}."
    if summary.block:
        items = listed(f"{count} × {trial_name(kind)}" for kind, count in summary.block.items())
        return f"{opening}, in blocks of {sum(summary.block.values())}: {items}."
    items = listed(f"{count:.3g} × {trial_name(kind)}" for kind, count in summary.shown.items())
    return f"{opening}: on average {items}."


def _criterion_sentence(criterion: Criterion, summary: PhaseSummary) -> str:
    blocks = "1 block" if criterion.blocks == 1 else f"{criterion.blocks} blocks running"
    accuracy = f"{criterion.accuracy:.0%}"
    if criterion.accuracy < 1:
        accuracy = f"at least {accuracy}"
    met = f"{summary.met_criterion.sum()} of {people(len(summary.met_criterion))}"
    return (
        f"It ended after {blocks} with {accuracy} correct, or after {summary.phase.blocks} blocks; "
        f"{met} met that criterion."
    )


def _height_sentences(sample: Sample) -> list[str]:
    """Describe the heights of the bars in training and at test. A display without heights needs no sentence."""
    distributions = sample.design.display.height_distributions
    if not distributions:
        return []
    if sample.heights is None:
        return ["The bars’ heights in training were not logged."]
    structure = sample.structure
    present = structure.present[sample.slots]
    sentences = []
    for where, slots in (("In training", structure.is_training), ("At test", structure.is_test)):
        trials = slots[sample.slots][..., np.newaxis]
        if trials.any():
            tall = _describe_heights(sample.heights[trials & present], distributions[0])
            short = _describe_heights(sample.heights[trials & ~present], distributions[1])
            sentences.append(
                f"{where}, the heights of an item’s own bars were {tall}, and those of the others {short}."
            )
    return sentences


def _describe_heights(mm: np.ndarray, planned: Distribution) -> str:
    """Name the design's distribution if the heights look like draws from it. Otherwise describe the heights."""
    if not len(mm):
        return "absent"
    if mm.min() == mm.max():
        return f"{mm[0]:g} mm"
    draws = planned.draw(stream(0), HEIGHTS_COMPARED).round(1)  # heights are logged to a tenth of a millimetre
    test: Any = stats.ks_2samp(mm[:HEIGHTS_COMPARED], draws, method="asymp")
    if test.pvalue > HEIGHTS_ALPHA:
        return str(planned)
    return f"{mm.min():g} to {mm.max():g} mm (M = {mm.mean():.1f}, SD = {mm.std():.1f})"


def _analysis_paragraph(analysis: Analysis, conditions: Conditions) -> str:
    sentences = ["Analysis."]
    families = []
    if analysis.planned:
        sentences.append(
            "For each planned comparison, a participant’s score was the share of the predicted outcome among the "
            "responses compared. It was tested against chance, or against another such share."
        )
        families.append("the planned comparisons")
    if len(analysis.choice_tests):
        sentences.append(
            f"For each test item, a participant’s {share_names(conditions.values())} was taken among the responses "
            "on the item’s two sides, and tested against .5."
        )
        families += ["the conflict items of all conditions", "each condition’s other items", "each kind of contrast"]
    treatment = "counted in the denominator" if analysis.rule.missing == "keep" else "left out"
    sentences.append(f"Trials with no response were {treatment}.")
    if families:
        sentences.append(
            "The tests were two-sided t tests over participants, and Welch’s between conditions. Holm’s correction "
            f"was applied within {listed(families)}. Bayes factors are JZS, with a Cauchy prior of scale .707."
        )
    return " ".join(sentences)
