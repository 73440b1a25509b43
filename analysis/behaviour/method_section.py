"""A Method section made from the trials and their records. It states nothing that they do not."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

from ...experiment import Dataset, ExclusionRule, Sample, stream
from ...experiment.design.display import Distribution
from ...experiment.study.procedure import procedure_of
from ..report.apa import listed, people
from .account import PhaseAccount, spelt
from .analysis import Analysis
from .condition_labels import Condition
from .procedure_section import answers_sentence, procedure_paragraphs


def method(
    analysis: Analysis, conditions: Mapping[str, Condition], accounts: Mapping[str, Sequence[PhaseAccount]]
) -> list[str]:
    data = analysis.data
    assert isinstance(data, Dataset)
    facts = procedure_of(data)
    paragraphs = [
        f"{_participants(data, facts, conditions)} {exclusion_sentence(analysis.rule, len(analysis.exclusions))}"
    ]
    for sample in data.samples:
        design = sample.design
        opening = (
            f"{conditions[sample.name].heading}. There were {len(design.cues)} cues"
            f"{', shown as bars,' if design.display.has_heights else ''} and {len(design.outcomes)} outcomes."
        )
        paragraphs.append(
            " ".join([opening, *(_phase(sample, each) for each in accounts[sample.name]), *_bars(sample)])
        )
    return [*paragraphs, *procedure_paragraphs(data), _analysis(analysis, conditions)]


def _participants(data: Dataset, facts: dict[str, Any], conditions: Mapping[str, Condition]) -> str:
    simulated = bool(data.kinds) and data.kinds <= {"simulated", "autopilot"}
    text = f"Participants. The data are from {people(len(data.participants))}"
    text += f", simulated from {listed(facts['models']) or 'a model'}" if simulated else ""
    sizes = (f"{len(each)} in {conditions[each.name].title}" for each in data.samples)
    text += f": {listed(sizes)}." if len(data.samples) > 1 else "."
    text += f" The source is {listed(facts['sources'])}." if facts["sources"] else ""
    if data.left_out:
        text += f" {len(data.left_out)} other runs (unfinished, declined, withdrawn or not of people) were left out."
    return text + answers_sentence(data)


def exclusion_sentence(rule: ExclusionRule, excluded: int) -> str:
    needs = [_accuracy(rule)] if rule.min_accuracy else []
    needs += [f"give {rule.wanted(question)} for {question}" for question in rule.answers]
    if not needs and not rule.participants:
        return "Nobody was excluded."
    text = f"Participants had to {listed(needs)}. " if needs else ""
    text += "Some were excluded by ID, each with a reason. " if rule.participants else ""
    return f"{text}In all, this excluded {people(excluded)}."


def _accuracy(rule: ExclusionRule) -> str:
    blocks = "block" if rule.last_blocks == 1 else f"{rule.last_blocks} blocks"
    where = "at test" if rule.accuracy_on.casefold() == "test" else f"in the last {blocks} of {rule.accuracy_on}"
    return f"be at least {rule.min_accuracy * 100:g}% correct on every trained item {where}"


def _span(counts: np.ndarray) -> str:
    return f"{counts.min()}" if counts.min() == counts.max() else f"{counts.min()} to {counts.max()}"


def _phase(sample: Sample, found: PhaseAccount) -> str:
    phase, structure = found.phase, sample.structure
    text = f"The {phase.name} phase had {_span(found.trials)} trials"
    if phase.is_test:
        shown = np.unique(sample.slots[sample.phases == sample.design.phases.index(phase)])
        taught = listed(dict.fromkeys(item for item, outcome in found.shown if outcome))
        text += f", of {listed(dict.fromkeys(structure.labels[slot] for slot in shown))}, with "
        text += f"feedback only on {taught}." if taught else "no feedback."
    elif found.block:
        items = listed(f"{count} × {spelt(*item)}" for item, count in found.block.items())
        text += f", in blocks of {sum(found.block.values())}: {items}."
    else:
        text += f": on average {listed(f'{count:.3g} × {spelt(*item)}' for item, count in found.shown.items())}."
    if phase.until and found.stopped_right.all():
        text += (
            f" It ended after {phase.until.blocks} block{'s running' * (phase.until.blocks > 1)} with "
            f"{'at least ' * (phase.until.accuracy < 1)}{phase.until.accuracy:.0%} correct, or after "
            f"{phase.blocks} blocks; {found.met.sum()} of {people(len(found.met))} met that criterion."
        )
    if found.watched:
        part = "" if found.watched == 1 else f" on {found.watched:.0%} of its trials"
        return f"{text} Participants only watched{part}, and made no choice."
    if found.offered != [sample.design.outcomes]:
        text += f" The outcomes on offer were {'; or '.join(map(listed, found.offered))}."
    return text if found.answered else f"{text} The data hold no responses for it."


def _bars(sample: Sample) -> list[str]:
    planned, structure, sentences = sample.design.display.height_distributions, sample.structure, []
    if sample.heights is None:
        return ["The bars’ heights in training were not logged."] if planned else []
    present = structure.present[sample.slots]
    for where, slots in (("In training", structure.is_training), ("At test", structure.is_test)):
        if (trials := slots[sample.slots][..., None]).any():
            tall = _heights(sample.heights[trials & present], planned[0])
            short = _heights(sample.heights[trials & ~present], planned[1])
            sentences.append(
                f"{where}, the heights of an item’s own bars were {tall}, and those of the others {short}."
            )
    return sentences


def _heights(mm: np.ndarray, planned: Distribution) -> str:
    """The design's distribution if the heights are like draws from it, and otherwise the heights themselves."""
    if not len(mm) or mm.min() == mm.max():
        return f"{mm[0]:g} mm" if len(mm) else "absent"
    test: Any = stats.ks_2samp(mm[:5000], planned.draw(stream(0), 5000).round(1), method="asymp")
    if test.pvalue > 1e-4:
        return str(planned)
    return f"{mm.min():g} to {mm.max():g} mm (M = {mm.mean():.1f}, SD = {mm.std():.1f})"


def _analysis(analysis: Analysis, conditions: Mapping[str, Condition]) -> str:
    sentences, families = ["Analysis."], []
    if analysis.planned:
        sentences.append(
            "For each planned comparison, a participant’s score was the share of the predicted outcome among the "
            "responses compared. It was tested against chance, or against another such share."
        )
        families.append("the planned comparisons")
    if len(analysis.choice_tests):
        shares = " or ".join(dict.fromkeys(each.share for each in conditions.values() if each.design.pairs))
        sentences.append(
            f"For each test item, a participant’s {shares} was taken among the responses on the item’s two sides, "
            "and tested against .5."
        )
        families += ["the conflict items of all conditions", "each condition’s other items", "each kind of contrast"]
    missing = "counted in the denominator" if analysis.rule.missing == "keep" else "left out"
    sentences.append(f"Trials with no response were {missing}.")
    if families:
        sentences.append(
            "The tests were two-sided t tests over participants, and Welch’s between conditions. Holm’s correction "
            f"was applied within {listed(families)}. Bayes factors are JZS, with a Cauchy prior of scale .707."
        )
    return " ".join(sentences)
