"""What the report of `analyse` says and shows for one family of a design's tests, such as the planned ones."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from ..report.apa import Row, degrees, interval_columns, p_value, people, share, test_columns, two, whole
from ..report.page import Column, Picture, ReportTable, Section
from . import analysis_figures, anova_sentences, planned_sentences
from .analysis import Analysis
from .analysis_tables import TEST_TERMS
from .anova_means import anova_follow_ups, combinations_of, means_of, reliable_effects
from .condition_labels import Conditions, conditions_of
from .curve_figures import anova_picture
from .planned import EXPLORATORY, PLANNED, STATED
from .planned_sentences import comparison_label, of_family
from .scored_anovas import ScoredAnova, effect_label

_ANOVA_TERMS = (
    "Sums of squares are Type III. ε is Greenhouse and Geisser’s measure of sphericity, and the corrected p has both "
    "df multiplied by it. η²G is generalised eta squared: the effect’s size against all the variation between and "
    "within participants."
)


@dataclass(frozen=True)
class FamilyReport:
    """The parts of a report on one family of tests.

    Attributes
    ----------
    conditions : the words for the conditions that this family was run on. The plan's may not be the present ones.
    """

    analysis: Analysis
    family: str
    conditions: Conditions

    @property
    def anovas(self) -> list[ScoredAnova]:
        return [scored for scored in self.analysis.anovas if scored.family == self.family]

    def headline(self) -> str:
        """Give every test's verdict, in one paragraph."""
        sentences = planned_sentences.comparison_headline(self.analysis, self.conditions, self.family)
        sentences += [f"The {self._name_of(scored)} {anova_sentences.anova_verdict(scored)}." for scored in self.anovas]
        return " ".join(sentences)

    def details(self) -> list[str]:
        """Write a short paragraph on each test."""
        details = planned_sentences.comparison_details(self.analysis, self.conditions, self.family)
        for scored in self.anovas:
            details += anova_sentences.anova_details(scored, self.conditions)
        return details

    def cautions(self) -> list[str]:
        """Say which analyses of variance could not be run, or leave something out."""
        cautions = []
        for scored in self.anovas:
            remarks = anova_sentences.anova_remarks(scored)
            if remarks:
                cautions.append(" ".join([f"About the {self._name_of(scored)}:", *remarks]))
        return cautions

    def results(self) -> list[str]:
        """Write the paragraphs of a paper's Results."""
        paragraphs = [anova_sentences.anova_results(scored, self.conditions) for scored in self.anovas]
        return [*paragraphs, *planned_sentences.comparison_results(self.analysis, self.conditions, self.family)]

    def section(self) -> Section:
        """Make the section with the figures and the tables of the tests."""
        blocks: list[Picture | ReportTable] = []
        blocks += analysis_figures.comparisons(self.analysis, self.conditions, self.family)
        blocks += self._comparison_tables()
        for number, scored in enumerate(self.analysis.anovas, start=1):
            if scored.family == self.family and not scored.note:
                blocks += [anova_picture(scored, number, self.conditions), *self._anova_tables(scored)]
        title = "The design’s tests" if self.family == STATED else f"{self.family.capitalize()} tests"
        return Section(title, blocks)

    def changed_with_everyone(self) -> list[str]:
        """Give a clause for each conclusion that would be different if nobody were excluded."""
        analysis = self.analysis
        assert analysis.review is not None
        verdicts = {(row["design"], row["comparison"]): row["verdict"] for row in self._rows(analysis.comparisons)}
        clauses = []
        everyone = [counted for counted in analysis.review.comparisons_everyone if counted.family == self.family]
        for counted, row in zip(everyone, self._rows(analysis.comparisons_everyone), strict=True):
            if verdicts.get((row["design"], row["comparison"])) != row["verdict"]:
                subject = f"the {of_family(self.family, 'comparison')} {comparison_label(counted, self.conditions)}"
                verdict = planned_sentences.verdict_phrase(row["verdict"], counted.comparison.theories)
                clauses.append(f"{subject} {verdict}")
        effects = {(scored.design, scored.anova.name): reliable_effects(scored) for scored in self.anovas}
        for scored in analysis.review.anovas_everyone:
            is_different = effects.get((scored.design, scored.anova.name)) != reliable_effects(scored)
            if scored.family == self.family and is_different:
                clauses.append(f"the {self._name_of(scored)} {anova_sentences.anova_verdict(scored)}")
        return clauses

    def _rows(self, table: pd.DataFrame) -> list[Row]:
        return [row for row in table.to_dict("records") if row["family"] == self.family]

    def _name_of(self, scored: ScoredAnova) -> str:
        return anova_sentences.anova_name(scored, self.conditions)

    def _comparison_tables(self) -> list[ReportTable]:
        """Make a table for each measure, since each has its own unit."""
        analysis = self.analysis
        own = [counted for counted in analysis.planned if counted.family == self.family]
        rows = analysis.comparisons.loc[analysis.comparisons["family"] == self.family]
        tables = []
        for measure in dict.fromkeys(counted.measure for counted in own):
            caption = (
                f"The {of_family(self.family, 'comparisons')}. The estimate is a mean or a difference of means, and "
                f"is tested against the null. {TEST_TERMS}"
            )
            columns = {"Comparison": "comparison", "Null": ("null", measure.write)}
            columns |= test_columns(f"Estimate: {measure.noun}", "estimate", measure.write)
            of_measure = rows.loc[[counted.measure == measure for counted in own]]
            tables.append(ReportTable(caption, of_measure, columns, by="design"))
        return tables

    def _anova_tables(self, scored: ScoredAnova) -> list[ReportTable]:
        name = self._name_of(scored)
        write = scored.measure.write
        effects = ReportTable(
            f"The {name}, on {people(int(scored.analysed.sum()))}. {_ANOVA_TERMS}",
            _with_effect_labels(scored.table),
            {
                "Effect": "effect",
                "F": ("f", two),
                "df1": ("df1", degrees),
                "df2": ("df2", degrees),
                "p": ("p", p_value),
                "ε": ("epsilon", share),
                "Corrected p": ("p_corrected", p_value),
                "η²G": ("ges", partial(share, places=3)),
                "Note": "note",
            },
        )
        follow_ups = ReportTable(
            "Follow-up tests of its reliable effects. Holm’s correction runs within each effect.",
            _with_effect_labels(anova_follow_ups([scored])),
            {"Contrast": "contrast", "At": "at", **test_columns("Difference", "difference", write)},
            by="effect",
        )
        return [effects, _cell_table(scored, name), follow_ups]


def _with_effect_labels(table: pd.DataFrame) -> pd.DataFrame:
    return table if table.empty else table.assign(effect=table["effect"].map(effect_label))


def _cell_table(scored: ScoredAnova, name: str) -> ReportTable:
    """Make the table of the cells' means, with a column for each factor."""
    factors = list(scored.factors)
    levels = pd.DataFrame(combinations_of(scored, factors)).add_prefix("level of ")
    write = scored.measure.write
    columns: dict[str, Column] = {factor: f"level of {factor}" for factor in factors}
    columns |= {"N": ("participants", whole), scored.measure.label: ("mean", write), "SD": ("sd", write)}
    columns |= interval_columns(write)
    return ReportTable(f"The mean in each cell of the {name}.", levels.join(means_of(scored, factors)), columns)


def family_reports(analysis: Analysis, conditions: Conditions) -> list[FamilyReport]:
    """Make a report for each family that has any tests, with the planned ones first."""
    present = {test.family for test in (*analysis.planned, *analysis.anovas)}
    reports = []
    for family in (PLANNED, STATED, EXPLORATORY):
        if family not in present:
            continue
        own_conditions = conditions
        if family == PLANNED and analysis.review:
            own_conditions = conditions_of(analysis.review.data)
        reports.append(FamilyReport(analysis, family, own_conditions))
    return reports
