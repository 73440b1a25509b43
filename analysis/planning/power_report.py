"""The report of `power`."""

from typing import Any

import pandas as pd

from ..behaviour.planned import FAMILY as PLANNED
from ..fitting.fit_sentences import extension_note
from ..report import figures
from ..report.apa import listed, percent, share, titles, whole
from ..report.page import Picture, Report, Section, Table, report_of
from .planning_sentences import cautions, who
from .power import Power
from .simulated_people import REAL_CORRELATION

CONFLICT, BETWEEN = "conflict", "pairs of conditions"
Row = dict[Any, Any]


@report_of.register
def power_report(result: Power) -> Report:
    settings, sizes = result.settings, result.sample_sizes
    # The report is about the designs' own comparisons; without any, about their conflict items; or else every item.
    family = next((each for each in (PLANNED, CONFLICT) if each in set(sizes["family"])), None)
    main = sizes if family is None else sizes.loc[sizes["family"] == family]
    others = sizes.drop(main.index)
    rows = [*main.to_dict("records"), *others.loc[others["family"].isin([CONFLICT, BETWEEN])].to_dict("records")]
    found = [_headline(result, rows[0]), *_details(result, rows[1:]), *result.notes, *_people(result)]

    curves, pictures = result.power, []
    opening = _curves(result, "power", curves if family is None else curves.loc[curves["family"] == family])
    if len(items := curves.loc[~curves["family"].isin([PLANNED, BETWEEN])]) and family:
        pictures.append(_curves(result, "power_items", items, "for every test item"))
    if len(between := curves.loc[curves["family"] == BETWEEN]):
        figure, (ax,) = figures.panels([""], height=3.6, width=6.5)
        figures.plot_power(ax, between, settings["target"], by="design")
        caption = "Power for the contrasts between conditions, on the conflict items."
        pictures.append(Picture("power_contrasts", figures.legend(figure), caption))
    sections = [Section("Power curves", pictures), Section("Sample sizes", _tables(result))]
    subtitle = listed(each.name for each in result.designs)
    return Report(
        "power", "Power", subtitle, found, sections, result.tables(), settings, cautions(settings), opening=opening
    )


def _headline(result: Power, row: Row) -> str:
    label, where = result.model.label, _where(result, row)
    like = f"the population of {label} that was fitted" if result.settings["pilot"] else label
    return (
        f"If people behave like {like}, {percent(result.settings['target'])} power for {_test(row)}"
        f"{f' in {where}' if len(result.designs) > 1 else ''} takes {_need(result, row, ' participants')}"
        f"{' in each design' * (len(result.designs) > 1)}{_effect(result, row)}."
    )


def _details(result: Power, rows: list[Row]) -> list[str]:
    """A sentence for each condition or contrast."""
    parts: dict[str, list[str]] = {}
    for row in rows:
        parts.setdefault(_where(result, row), []).append(
            f"{_test(row)} takes {_need(result, row)}{_effect(result, row)}"
        )
    return [f"{where}: {'; '.join(each)}." for where, each in parts.items()]


def _where(result: Power, row: Row) -> str:
    names = titles(result.designs)
    between = {f"{one} vs {other}": f"{names[one]} against {names[other]}" for one in names for other in names}
    return (between | names)[row["design"]]


def _test(row: Row) -> str:
    return {PLANNED: f"“{row['item']}”", BETWEEN: "the contrast"}.get(row["family"]) or row["item"]


def _need(result: Power, row: Row, unit: str = "") -> str:
    tried = result.settings["participants"]

    def written(size: Any) -> str:
        return f"more than {tried[-1]:,}" if pd.isna(size) else f"{'at most ' * (size == tried[0])}{size:,}"

    plain, holm = written(row["participants"]), written(row["participants_holm"])
    return f"{plain}{unit}" + (f" ({holm} after correction)" if holm != plain else "")


def _effect(result: Power, row: Row) -> str:
    """With its sign against the prediction, since a two-sided test also has power for the opposite."""
    if pd.isna(row["effect"]):
        return ", as too few responses count"
    if row["family"] == BETWEEN:
        return f", with a difference of {share(row['effect'])}"
    if row["family"] != PLANNED:
        roles = next(each.roles for each in result.designs if each.name == row["design"])
        return f", with a {roles.rare} share of {share(row['effect'])}"
    estimate = f"a share of {share(row['effect'])} against {share(row['null'])}"
    opposite = row["effect"] < row["null"] - 0.005
    return (
        f", with {estimate if row['null'] else 'a difference of ' + share(row['effect'])}"
        f"{', which is the opposite of what the design predicts' * opposite}"
    )


def _people(result: Power) -> list[str]:
    settings, names, found = result.settings, titles(result.designs), []
    if settings["exclusion"]["min_accuracy"]:
        lost = (f"{percent(row['excluded'])} in {names[row['design']]}" for row in result.people.to_dict("records"))
        unfitted = " That is this model’s accuracy, and only a pilot can tell your people’s." * (not settings["pilot"])
        found.append(f"These sizes allow for the exclusion rule, which drops {listed(lost)}.{unfitted}")
    least = min(result.people["correlation"].dropna(), default=1)
    if settings["pilot"] and not settings["correlation"] and least < REAL_CORRELATION / 2:
        found.append(
            f"These people’s repeated responses correlate by as little as {share(least)}. If your pilot’s are more "
            f"alike, power is overstated: --correlation {REAL_CORRELATION} makes them as alike as in published data."
        )
    return found


def _curves(result: Power, name: str, curves: pd.DataFrame, what: str = "") -> Picture:
    names, conditions = titles(result.designs), list(dict.fromkeys(curves["design"]))
    figure, axes = figures.panels(
        [names.get(each) or each for each in conditions], height=3.7 if what else 3.2, width=9 if conditions[1:] else 6
    )
    shared = len({tuple(rows["item"]) for _, rows in curves.groupby("design")}) == 1  # one key serves every panel
    for ax, condition in zip(axes, conditions, strict=True):
        figures.plot_power(ax, curves.loc[curves["design"] == condition], result.settings["target"])
        if not shared:
            ax.legend(frameon=False, fontsize=8)
    caption = f"Power {what}{', ' * bool(what)}before correction, with 95% Monte Carlo intervals."
    return Picture(name, figures.legend(figure) if shared else figure, caption)


def _tables(result: Power) -> list[str | Table]:
    settings = result.settings
    return [
        f"Each of {settings['studies']:,} simulated studies went through the tests and exclusions of ibre analyse, at "
        f"{listed(settings['participants'])} participants a design, counted before exclusions. {who(settings)}",
        extension_note([result.model], result.designs),
        Table(
            f"Participants for {percent(settings['target'])} power. A dash means more than "
            f"{settings['participants'][-1]}. The smallest size tried stands for that or fewer.",
            result.sample_sizes,
            {
                "Test": "item",
                "Share or difference": ("effect", share),
                "Tested against": ("null", share),
                "Participants": ("participants", whole),
                "After Holm’s correction": ("participants_holm", whole),
            },
            by="design",
        ),
        Table(
            "The simulated people.",
            result.people,
            {
                "Design": "design",
                "Within-person correlation": ("correlation", share),
                "Excluded": ("excluded", percent),
            },
        ),
    ]
