"""Finding what was changed after a study's plan was fixed, and putting it into sentences that name nobody."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ...experiment import Dataset, Design, ExclusionRule, Sample, structure_of
from ...experiment.design.phases import TYPE
from ...experiment.study.analysis_plan import AnalysisPlan
from ...experiment.study.procedure import procedure_of
from ...experiment.trials.exclusion import normalised_id
from ..report.apa import listed, people
from .design_tests import run_design_tests
from .planned import PLANNED
from .rule_sentences import looks_at_a_test, missing_treatment, requirements

_Labels = dict[str, set[tuple[str, str, str]]]
"""For each item type, or each level of a factor, its items. An item is given by its phase, cues and outcome."""


def changes_to(
    plan: AnalysisPlan, data: Dataset, rule: ExclusionRule, kept: Sequence[Sample], kept_by_plan: Sequence[Sample]
) -> list[str]:
    """Say how the analysis that is asked for differs from the planned one. A mere rewording is no difference."""
    sentences = [*_test_changes(data), *_rule_changes(plan.exclusion, rule, plan.designs)]
    for design in data.designs:
        planned = plan.design_named(design.name)
        if planned and planned != design:
            sentences += design_changes(planned, design)
    sentences += _sample_changes(plan, data, kept)

    by_later_rule = set(map(normalised_id, rule.participants)).intersection(map(normalised_id, _ids(kept_by_plan)))
    if by_later_rule:  # An export turns a rule on private answers into a list of IDs.
        sentences.append(f"A later rule on answers to questions excluded {people(len(by_later_rule))}.")
    if data.target_n != plan.target_n and plan.source == "study":
        sentences.append(_target_change(plan.target_n, data.target_n))
    return sentences


def _test_changes(data: Dataset) -> Iterator[str]:
    """Run the plan's tests and the present ones on the same people, so that only the designs can make them differ."""
    planned_data = data.as_planned
    if planned_data is None or all(design in planned_data.designs for design in data.designs):
        return
    in_both = list(set(data.participants).intersection(planned_data.participants))
    before = run_design_tests(planned_data, _only(planned_data.samples, in_both), False, PLANNED)
    after = run_design_tests(data, _only(data.samples, in_both), False, PLANNED)
    gone = before.apart_from(after).titles()
    new = after.apart_from(before).titles()
    titles_by_change = {
        "added": [title for title in new if title not in before.titles()],
        "changed": [title for title in new if title in before.titles()],
        "taken out of the design": [title for title in gone if title not in new],
    }
    for change, titles in titles_by_change.items():
        if titles:
            verb = "was" if len(titles) == 1 else "were"
            yield f"The {' and the '.join(titles)} {verb} {change}."


def _only(samples: Sequence[Sample], participants: Sequence[str]) -> list[Sample]:
    parts = [sample.take(np.isin(sample.participants, participants)) for sample in samples]
    return [part for part in parts if len(part)]


def _rule_changes(planned: ExclusionRule, present: ExclusionRule, designs: Sequence[Design]) -> Iterator[str]:
    if _meaning(planned, designs) != _meaning(present, designs):
        required_before = requirements(planned, designs)
        required_now = requirements(present, designs)
        before = f"required participants to {required_before}" if required_before else "excluded nobody"
        after = f"requires participants to {required_now}" if required_now else "excludes nobody"
        yield f"The exclusion rule was changed: the planned one {before}, and the later one {after}."
    if planned.missing != present.missing:
        yield (
            f"Trials with no response were to be {missing_treatment(planned)}, and were later "
            f"{missing_treatment(present)}."
        )


def _meaning(rule: ExclusionRule, designs: Sequence[Design]) -> tuple:
    """Reduce a rule to what decides whom it keeps, without its letter case, its order or any key that is idle."""
    answers = {}
    for question, kept in rule.answers.items():
        answers[question] = {answer.casefold() for answer in kept} if isinstance(kept, tuple) else kept
    if not rule.asks_for_accuracy:
        return (answers,)
    last_blocks = None if looks_at_a_test(rule, designs) else rule.last_blocks
    return answers, rule.min_accuracy, rule.min_overall_accuracy, rule.accuracy_on.casefold(), last_blocks


def design_changes(planned: Design, present: Design) -> list[str]:
    """Name the parts of a design, apart from its tests, that now group or score the trials in another way."""
    if not planned.same_experiment(present):
        return [f"The trials of the design {present.name} were changed."]
    parts = []
    if not _is_rewording(_items_by_level(planned, TYPE), _items_by_level(present, TYPE)):
        parts.append("the item types")
    if not _same_factors(planned, present):
        parts.append("the items’ factors")
    if _roles(planned) != _roles(present) or _swaps_role_words(planned, present):
        parts.append("which outcomes count as common and as rare")
    if planned.pool_tests != present.pool_tests:
        parts.append("whether its tests are pooled")
    if not parts:
        return []
    return [f"In the design {present.name}, a change was made to {listed(parts)}."]


def _items(design: Design) -> list[tuple[str, str, str]]:
    """Identify each item in a way that does not depend on the order of the design's cues or items."""
    items = []
    for phase in design.phases:
        for item in phase.items:
            cues = "+".join(sorted(design.spell(item.cues).split("+")))
            items.append((phase.name, cues, item.outcome or ""))
    return items


def _items_by_level(design: Design, factor: str) -> _Labels:
    labels = defaultdict(set)
    for item, level in zip(_items(design), structure_of(design).levels(factor), strict=False):
        labels[level.casefold()].add(item)
    return labels


def _is_rewording(before: _Labels, after: _Labels) -> bool:
    """Say whether the labels group the items in the same way, and no label has gone to other items."""
    same_groups = set(map(frozenset, before.values())) == set(map(frozenset, after.values()))
    return same_groups and all(before[label] == after[label] for label in before.keys() & after.keys())


def _same_factors(planned: Design, present: Design) -> bool:
    """Match the factors by name. Those whose names have changed are matched in their order."""
    kept = [factor for factor in planned.factors if factor in present.factors]
    before = [*kept, *(factor for factor in planned.factors if factor not in kept)]
    after = [*kept, *(factor for factor in present.factors if factor not in kept)]
    if len(before) != len(after):
        return False
    for old, new in zip(before, after, strict=True):
        if not _is_rewording(_items_by_level(planned, old), _items_by_level(present, new)):
            return False
    return True


def _roles(design: Design) -> dict[tuple, str]:
    """Give the role of each response to each test item."""
    structure = structure_of(design)
    roles = {}
    for slot, item in enumerate(_items(design)):
        if structure.is_choice_test[slot]:
            for index, outcome in enumerate(design.outcomes):
                roles[item, outcome] = structure.roles[structure.role[slot, index]]
    return roles


def _swaps_role_words(planned: Design, present: Design) -> bool:
    return present.roles.common == planned.roles.rare or present.roles.rare == planned.roles.common


def _sample_changes(plan: AnalysisPlan, data: Dataset, kept: Sequence[Sample]) -> Iterator[str]:
    planned_samples = data.as_planned.samples if data.as_planned else ()
    in_plan = set(_ids(planned_samples))
    runs = {record.run.participant: record for record in data.records if record.run}
    added: Counter[str] = Counter()
    for sample in kept:
        for participant in set(sample.participants) - in_plan:
            record = runs.get(participant)
            if record is None:
                added["from a table"] += 1
            elif record.kind != "person":
                added[f"from {record.kind} runs"] += 1
            elif plan.covers(record.designs[0], sample.group):
                added["who did not finish"] += 1
            else:
                added[f"in {sample.name}, which was added or edited later"] += 1
    if added:
        counts = "; ".join(f"{count} {description}" for description, count in sorted(added.items()))
        yield f"The sample was widened by {people(added.total())} whom the plan does not cover: {counts}."

    present = set(data.participants)
    left_out = [sample.name for sample in planned_samples if present.isdisjoint(sample.participants)]
    if left_out:
        yield f"The analysis was narrowed, to leave out {listed(left_out)}."


def _target_change(planned: int | None, present: int | None) -> str:
    if planned is None:
        return f"A target of {people(present or 0)} was set."
    if present is None:
        return f"The target of {people(planned)} was dropped."
    return f"The target was changed from {planned:,} to {people(present)}."


def departures_from(plan: AnalysisPlan, data: Dataset, rule: ExclusionRule, kept: Sequence[Sample]) -> list[str]:
    """Say what did not go to plan. The `data` are the people whom it is about, of whom its `rule` has `kept` some."""
    sentences = []
    if rule.participants:
        verb = "was" if len(rule.participants) == 1 else "were"
        sentences.append(f"{people(len(rule.participants))} {verb} excluded by ID, and not by the planned rule.")
    finished = len(data.participants)
    if plan.target_n and finished != plan.target_n:
        sentences.append(f"The target was {people(plan.target_n)}, and {finished:,} finished.")

    analysed = {(sample.design.name, sample.group.casefold()) for sample in kept}
    empty = []
    for design, group in plan.conditions:
        if (design, group.casefold()) not in analysed:
            empty.append(f"{design} ({group})" if group else design)
    if empty:
        sentences.append(f"The planned tests have no participant in {listed(empty)}.")
    if data.samples and _procedure_was_edited(data):
        sentences.append("The procedure was edited during the study, and the planned tests pool its versions.")
    return sentences


def _procedure_was_edited(data: Dataset) -> bool:
    variants = procedure_of(data)["variants"]
    conditions = [tuple(condition) for variant in variants for condition in variant.get("conditions", ())]
    return len(set(conditions)) < len(conditions)


def _ids(samples: Sequence[Sample]) -> list[str]:
    return [participant for sample in samples for participant in sample.participants]
