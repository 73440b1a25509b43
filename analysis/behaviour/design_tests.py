"""The comparisons and ANOVAs that some designs state, as run on one set of people, and which of them are the same."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ...experiment import Dataset, Design, Sample
from ...experiment.design.anovas import PlannedAnova
from ...experiment.design.comparisons import PlannedComparison
from .planned import PLANNED, CountedComparison, count_comparisons
from .procedure_section import set_answers
from .scored_anovas import ScoredAnova, run_anovas

DECIMALS = 9
"""Two tests are the same if their participants' scores agree to this many places."""

_Test = CountedComparison | ScoredAnova


@dataclass(frozen=True)
class DesignTests:
    """Comparisons and ANOVAs that have been run. Each knows its own family."""

    comparisons: Sequence[CountedComparison] = ()
    anovas: Sequence[ScoredAnova] = ()

    def __add__(self, other: "DesignTests") -> "DesignTests":
        return DesignTests([*self.comparisons, *other.comparisons], [*self.anovas, *other.anovas])

    def titles(self) -> list[str]:
        """Name each test once, as in ``comparison “blocking”``."""
        return list(dict.fromkeys(map(_title, self._all())))

    def planned_first(self) -> "DesignTests":
        """Put the planned tests before the others, and otherwise keep the order."""
        return _gathered(sorted(self._all(), key=lambda test: test.family != PLANNED))

    def also_in(self, other: "DesignTests") -> "DesignTests":
        """Keep the tests whose names the `other` has too."""
        titles = other.titles()
        return _gathered([test for test in self._all() if _title(test) in titles])

    def apart_from(self, other: "DesignTests") -> "DesignTests":
        """Drop each test that the `other` has too: one with the same scores, under the same name or a new one.

        A name that both have must go with the same scores, so swapping two tests' names is a change.
        """
        own_titles = self.titles()
        other_titles = other.titles()
        same_name = [(_title(test), _scores(test)) for test in other._all()]
        renamed = [scores for title, scores in same_name if title not in own_titles]
        kept = []
        for test in self._all():
            scores = _scores(test)
            if _title(test) not in other_titles and scores in renamed:
                renamed.remove(scores)
            elif (_title(test), scores) not in same_name and not _is_untestable_copy(test, other):
                kept.append(test)
        return _gathered(kept)

    def _all(self) -> list[_Test]:
        return [*self.comparisons, *self.anovas]


def run_design_tests(data: Dataset, samples: Sequence[Sample], keep_missing: bool, family: str) -> DesignTests:
    """Run every comparison and ANOVA of the designs of the `samples`, who are some of the people in `data`."""
    comparisons = count_comparisons(samples, keep_missing, family)
    if not any(sample.design.anovas for sample in samples):
        return DesignTests(comparisons)
    return DesignTests(comparisons, run_anovas(samples, set_answers(data), keep_missing, family))


def untested(designs: Sequence[Design], family: str, note: str, apart_from: DesignTests) -> DesignTests:
    """List the tests of designs that have no participants, each with a `note` in place of its result.

    Several designs may state one test between them. It is not listed if it was run as part of another design.
    """
    already_run = [_stated(test) for test in apart_from._all() if test.family == family]
    tests: list[_Test] = []
    for design in designs:
        for comparison in design.comparisons:
            names_its_conditions = all(side.condition for side in comparison.sides)
            if not (names_its_conditions and comparison in already_run):
                tests.append(CountedComparison(comparison, design.name, note=note, family=family))
        for anova in design.anovas:
            if anova not in already_run:
                tests.append(ScoredAnova(anova, design.name, family=family, note=note))
    return _gathered(tests)


def _gathered(tests: Sequence[_Test]) -> DesignTests:
    comparisons = [test for test in tests if isinstance(test, CountedComparison)]
    return DesignTests(comparisons, [test for test in tests if isinstance(test, ScoredAnova)])


def _stated(test: _Test) -> PlannedComparison | PlannedAnova:
    return test.comparison if isinstance(test, CountedComparison) else test.anova


def _title(test: _Test) -> str:
    kind = "comparison" if isinstance(test, CountedComparison) else "ANOVA"
    return f"{kind} “{_stated(test).name}”"


def _is_untestable_copy(test: _Test, other: DesignTests) -> bool:
    """A test between two designs cannot be run on one of them alone, and that is no new result."""
    return bool(test.note) and any(_stated(test) == _stated(rival) and not rival.note for rival in other._all())


def _scores(test: _Test) -> Hashable:
    """Reduce a test to all that decides its numbers, without any of its names."""
    if test.note:
        return _stated(test).model_dump_json(exclude={"name"})
    if isinstance(test, CountedComparison):
        sides = [(tuple(side.participants), _exact(side.shares(test.keep_missing))) for side in test.sides]
        return _exact(np.array([test.null])), *sides
    # Listing the factors or their levels in another order moves the cells about, and changes no result.
    cells = test.scores.reshape(len(test.scores), -1).T
    tested = test.table[["f", "df1", "df2"]].to_numpy(float)
    return tuple(sorted(map(_exact, cells))), tuple(sorted(map(_exact, tested.astype(np.float32))))


def _exact(values: np.ndarray) -> bytes:
    """Turn numbers into something that can be compared, in which NaN equals NaN."""
    return (np.nan_to_num(values, nan=np.inf, posinf=np.inf).round(DECIMALS) + 0.0).tobytes()
