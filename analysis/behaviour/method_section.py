"""Drafting a paper's Method section from the trials and their records. It states nothing that they do not show."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

from ...experiment import Dataset, Design, Sample, stream
from ...experiment.design.comparisons import ACCURACY
from ...experiment.design.heights import Distribution
from ...experiment.design.phases import Criterion, Phase
from ...experiment.study.procedure import procedure_of
from ...experiment.wording import count_of
from ...models.core.model_titles import in_prose
from ..report.apa import listed, people
from ..report.data_summary import SIMULATED_KINDS
from ..report.privacy import left_out_kind
from .analysis import Analysis
from .condition_labels import Conditions, share_names
from .phase_summaries import PhaseSummary, trial_name
from .plan_section import exclusion_sentences, plan_paragraph
from .plan_wording import PAST, measure_sentences, measures_used, statistics_sentences
from .planned import STATED
from .procedure_section import answers_sentence, procedure_paragraphs
from .rule_sentences import missing_treatment

HEIGHTS_COMPARED = 5000
"""How many logged heights, at most, are compared with as many draws from the design's distribution."""
HEIGHTS_ALPHA = 1e-4
"""The heights are taken to follow the design unless a Kolmogorov-Smirnov test gives a p as small as this."""


def method(analysis: Analysis, conditions: Conditions, summaries: Mapping[str, Sequence[PhaseSummary]]) -> list[str]:
    """Write the paragraphs on the participants, each condition, the procedure, the analysis and its plan."""
    data = analysis.data
    assert isinstance(data, Dataset)
    participants = [_participants(data, conditions), exclusion_sentences(analysis), *_who_is_left(analysis, conditions)]
    paragraphs = [" ".join(participants)]
    headings_by_text: dict[str, list[str]] = {}
    for sample in data.samples:
        text = _describe_condition(sample, summaries[sample.name])
        headings_by_text.setdefault(text, []).append(conditions[sample.name].heading)
    paragraphs += [f"{listed(headings)}. {text}" for text, headings in headings_by_text.items()]
    paragraphs += procedure_paragraphs(data)
    return [*paragraphs, _analysis_paragraph(analysis, conditions), *plan_paragraph(analysis)]


def _participants(data: Dataset, conditions: Conditions) -> str:
    facts = procedure_of(data)
    text = f"Participants. The data are from {people(len(data.participants))}"
    if data.kinds and data.kinds <= SIMULATED_KINDS:
        text += f", simulated from {listed(map(in_prose, facts['models'])) or 'a model'}"
    if len(data.samples) > 1:
        text += f": {_sizes(data.samples, conditions)}"
    text += "."
    if facts["sources"]:
        text += f" The source is {listed(facts['sources'])}."
    if data.left_out:
        reasons = Counter(left_out_kind(reason) for _, reason in data.left_out)
        counts = "; ".join(f"{reason}, {count:,}" for reason, count in sorted(reasons.items()))
        verb = "was" if len(data.left_out) == 1 else "were"
        text += f" {count_of(len(data.left_out), 'other run')} {verb} left out ({counts})."
    return text + answers_sentence(data)


def _sizes(samples: Sequence[Sample], conditions: Conditions) -> str:
    return listed(f"{len(sample)} in {conditions[sample.name].title}" for sample in samples)


def _who_is_left(analysis: Analysis, conditions: Conditions) -> list[str]:
    if analysis.exclusions.empty:
        return []
    sentence = f"That left {people(sum(map(len, analysis.samples)))}"
    if len(conditions) > 1:
        sentence += f": {_sizes(analysis.samples, conditions)}"
    return [f"{sentence}."]


def _describe_condition(sample: Sample, summaries: Sequence[PhaseSummary]) -> str:
    design = sample.design
    cues = f"{len(design.cues)} cues"
    if design.display.has_heights:
        cues += ", shown as bars,"
    sentences = [f"There were {cues} and {len(design.outcomes)} outcomes."]
    for summary in summaries:
        sentences += _phase_sentences(sample, summary)
    sentences += _factor_sentences(design)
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
    if summary.phase.rate:
        return [*sentences, _rating_sentence(sample.design, summary.phase)]
    if summary.offered != [sample.design.outcomes]:
        sets = "; or ".join(listed(outcomes) for outcomes in summary.offered)
        sentences.append(f"The outcomes on offer were {sets}.")
    if not summary.answered:
        sentences.append("The data hold no responses for it.")
    return sentences


def _rating_sentence(design: Design, phase: Phase) -> str:
    assert phase.rate is not None
    rated = design.rated(phase)
    scale = f"on a scale from {phase.rate.low} to {phase.rate.high}"
    if len(rated) == 1:
        return f"On each of its trials, participants rated how likely the outcome “{rated[0]}” was, {scale}."
    return f"On each of its trials, participants rated in turn how likely each of {listed(rated)} was, {scale}."


def _test_items(sample: Sample, phase: Phase) -> str:
    """List the items that a test showed, with the cues that make up each item type."""
    structure = sample.structure
    cues_by_type: dict[str, list[str]] = {}
    for slot in np.unique(sample.slots[sample.phases == sample.design.phases.index(phase)]):
        cues_by_type.setdefault(structure.labels[slot], []).append(structure.items[slot])
    entries = []
    for name, items in cues_by_type.items():
        cues = ", ".join(dict.fromkeys(items))
        entries.append(name if cues == name else f"{name} ({cues})")
    return listed(entries)


def _factor_sentences(design: Design) -> list[str]:
    """Say which items make up each level of each factor."""
    sentences = []
    for factor in design.factors:
        items_by_level: dict[str, list[str]] = {}
        for item in design.all_items:
            if factor in item.factors:
                items_by_level.setdefault(item.factors[factor], []).append(design.spell(item.cues))
        levels = listed(f"{level} ({', '.join(dict.fromkeys(items))})" for level, items in items_by_level.items())
        sentences.append(f"The levels of the factor “{factor}” were {levels}.")
    return sentences


def _trials_sentence(sample: Sample, summary: PhaseSummary) -> str:
    """Say how many trials a phase had, and of what."""
    phase = summary.phase
    fewest = summary.trials.min()
    most = summary.trials.max()
    length = count_of(int(most), "trial") if fewest == most else f"{fewest} to {most} trials"
    opening = f"The {phase.name} phase had {length}"
    if phase.is_test:
        tested = _test_items(sample, phase)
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
    review = analysis.review
    assert review is not None
    designs = [sample.design for sample in (*review.samples, *analysis.samples)]
    sentences = ["Analysis.", *measure_sentences(designs, PAST)]
    if any(map(_has_probabilistic_feedback, designs)) and ACCURACY not in measures_used(designs):
        sentences.append("A response counted as correct if it was the item’s likeliest outcome, whatever the feedback.")

    families = ["the tests of training"] if len(analysis.training_tests) else []
    for family in dict.fromkeys(comparison.family for comparison in review.comparisons):
        families.append("the comparisons" if family == STATED else f"the {family} comparisons")
    if len(analysis.choice_tests):
        sentences.append(
            f"For each test item, a participant’s {share_names(conditions.values())} was taken among the responses "
            "on the item’s two sides, and tested against .5."
        )
        families += ["the conflict items of all conditions", "each condition’s other items", "each kind of contrast"]
    sentences.append(f"Trials with no response were {missing_treatment(analysis.rule)}.")
    sentences += statistics_sentences(designs, PAST)
    if families:
        sentences.append(f"Holm’s correction was applied within {listed(families)}.")
    return " ".join(sentences)


def _has_probabilistic_feedback(design: Design) -> bool:
    for phase in design.phases:
        taught = [design.spell(item.cues) for item in phase.items if item.outcome]
        if len(set(taught)) < len(taught):
            return True
    return False
