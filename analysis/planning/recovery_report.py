"""The reports of `recover`, and of `discriminate`, which ends in two recovery studies."""

import pandas as pd

from ...experiment.study.folder import file_name
from ..fitting.fit_sentences import extension_note
from ..report import figures
from ..report.apa import interval_columns, listed, percent, share, short, whole
from ..report.page import Picture, Report, Section, Table, report_of
from .discrimination import Discrimination
from .planning_sentences import cautions, fitted_by, who
from .recovery import Recovery

TRADE_OFF = 0.6


def _matrix_picture(name: str, matrices: dict[str, tuple[pd.DataFrame, str, str]], caption: str) -> Picture:
    count = len(set(next(iter(matrices.values()))[0]["selected"]))
    figure, axes = figures.panels(list(matrices), height=2.4 + 0.3 * count)
    for ax, arguments in zip(axes, matrices.values(), strict=True):
        figures.plot_matrix(ax, *arguments)
    return Picture(name, figure, caption)


@report_of.register
def recovery_report(result: Recovery) -> Report:
    settings, summary = result.settings, result.identifiability
    several = len(result.models) > 1
    outcome = (
        f"{settings['criterion'].upper()} selects the true model in {percent(1 - result.wrong.mean())} of "
        f"{len(result.wrong):,} simulated studies"
        if several
        else f"{(summary['verdict'] == 'recovered').sum()} of the {len(summary)} parameters of "
        f"{result.models[0].label} are shown to be recovered"
    )
    given = f"With {settings['participants']:,} participants a design and the {settings['likelihood']} likelihood"
    found = [f"{given}, {outcome}."]
    pictures = []
    if several:
        matrices = {
            "Confusion": (result.confusion, "generating", "selected"),
            "Inversion": (result.inversion, "selected", "generating"),
        }
        caption = (
            "Left: what is selected when each model is true. Right: what was true when each model is selected, if all "
            "are equally likely beforehand."
        )
        pictures.append(_matrix_picture("confusion", matrices, caption))
    for index, model in enumerate(result.models, 1):
        own = summary.loc[summary["model"] == model.label]
        groups = own.groupby("verdict", sort=False)["parameter"].apply(listed).to_dict()
        phrases = {
            "recovered": "recovers",
            "weakly recovered": "only weakly recovers",
            "not identified": "cannot identify",
            "too little to judge": "was simulated too little to judge",
        }
        said = [f"{phrase} {groups[verdict]}" for verdict, phrase in phrases.items() if verdict in groups]
        found += [f"For {model.label}, the design {'; it '.join(said)}."] if said else []
        if not model.free:
            continue
        figure, axes = figures.squares([each.name for each in model.free], 2.2)
        for ax, each in zip(axes, model.free, strict=True):
            rows = result.estimates.loc[
                (result.estimates["model"] == model.label) & (result.estimates["parameter"] == each.name)
            ]
            figures.plot_recovery(ax, rows, each.scale == "log" and each.low > 0)
        pictures.append(
            Picture(
                f"recovery_{index}_{file_name(model.label)}",
                figure,
                f"True against recovered parameters of {model.label}. The line marks perfect recovery.",
            )
        )
    found.append("These verdicts are for true values within the ranges in the tables. Wider ones recover better.")
    found.append(fitted_by(settings))
    trade_offs = result.trade_offs.loc[result.trade_offs["correlation"].abs() >= TRADE_OFF]
    tables = [
        f"Each model gave {settings['datasets']} studies, each with its own true parameters from the ranges below, and "
        f"every model was fitted to each with the quick search. {who(settings)}"
        + " True values are those of its median person."
        * bool(settings["pilot"]),
        extension_note(result.models, result.designs),
        Table(
            "Parameter recovery. A rank correlation of .7 or more counts as recovered, and one below .4 as not "
            "identified, within the range of true values shown.",
            summary,
            {
                "Parameter": "parameter",
                "True from": ("low", short),
                "to": ("high", short),
                "Rank correlation": ("correlation", share),
                "Median error": ("median_error", short),
                "Verdict": "verdict",
            },
            by="model",
        ),
        Table(
            f"Trade-offs: pairs of parameters whose errors correlate by {share(TRADE_OFF)} or more, so that one "
            "can stand in for the other.",
            trade_offs,
            {"Parameter": "parameter", "Other": "other", "Rank correlation": ("correlation", share)},
            by="model",
        ),
        Table(
            "Model selections, under each true model.",
            result.confusion if several else pd.DataFrame(),
            {"Selected": "selected", "Share": ("share", share)} | interval_columns(share),
            by="generating",
        ),
    ]
    sections = [Section("What comes back", pictures[1:]), Section("Tables", tables)]
    return Report(
        "recover",
        "Recovery",
        listed(each.name for each in result.designs),
        found,
        sections,
        result.tables(),
        settings,
        cautions(settings),
        opening=pictures[0] if pictures else None,
    )


@report_of.register
def discrimination_report(result: Discrimination) -> Report:
    settings, predictions = result.settings, result.predictions
    labels = [model.label for model in result.models]
    files = {f"{file_name(design.name)}.toml": design.to_toml() for design in result.designs}
    found = ["The searched test has not been checked against the original."]
    pictures = []
    if result.change:
        before, after = result.validation.to_dict("records")
        change, low, high = result.change
        outcome = "does better than" if high < 0 else "does worse than" if low > 0 else "is not clearly different from"
        found = [
            f"With {settings['participants']} participants a design, the searched test {outcome} the original: "
            f"{percent(after['share_wrong'])} wrong selections against {percent(before['share_wrong'])}.",
            f"That is over {after['datasets']} fresh studies for each test, with seeds that the search never saw."
            + ("" if pd.isna(low) else f" The change is {share(change)}, 95% CI [{share(low)}, {share(high)}]."),
        ]
        if before["share_wrong"] < 0.05 and not high < 0:
            found.append("The original is seldom wrong at this size. Lower --participants to see which needs fewer.")
        found.append(fitted_by(settings))
        matrices = {
            f"{name.capitalize()} test": (each.confusion, "generating", "selected")
            for name, each in result.recoveries.items()
        }
        pictures.append(_matrix_picture("confusion", matrices, "What BIC selects when each model is true."))
    found.append(f"To run the searched test, give {listed(files)} to ibre init with --design.")
    if result.dropped:
        lost = listed(f"“{name}”" for name in result.dropped)
        found.append(f"The searched test lacks the items for {lost}. To plan that too, name their types with --keep.")
    roles = list(predictions["role"].unique())
    for index, design in enumerate(result.designs, 1):
        own = predictions.loc[predictions["design"] == design.name]
        figure, axes = figures.panels([f"{role} responses" for role in roles], 2, 1.1 + 0.26 * own["item"].nunique())
        for ax, role in zip(axes, roles, strict=True):
            figures.plot_profile(ax, own.loc[own["role"] == role])
        caption = (
            f"Predictions for {design.name}: the mean and the middle 80% over plausible parameters, before a "
            "rival refits."
        )
        pictures.append(Picture(f"predictions_{index}", figures.legend(figure), caption))
    # An outcome may be named anything, such as "item".
    wide = predictions.pivot_table("predicted", ["design", "item", "trials", "model"], "role", sort=False)
    wide = wide.add_prefix("p_").reset_index()
    tables = [
        f"The search (ibre’s own method) chose among {settings['candidates']} candidates, and kept the test’s "
        "number of trials and of item types."
        + " A cue alone is a tall bar; cue@number is a bar of that height in mm."
        * bool(result.designs[0].display.has_heights)
        + " C and R are the outcomes of the set of the item’s first cue." * bool(result.designs[0].pairs),
        who(settings),
        extension_note(result.models, result.designs),
        Table(
            "Wrong selections on fresh simulated studies.",
            result.validation,
            {"Test": "test", "Studies": ("datasets", whole), "Wrong": ("wrong", whole), "Share": ("share_wrong", share)}
            | interval_columns(share),
        ),
        Table(
            "Each model’s prediction for each item.",
            wide,
            {"Item": "item", "Trials": ("trials", whole), "Model": "model"}
            | {role: (f"p_{role}", share) for role in roles},
            by="design",
        ),
    ]
    sections = [Section("The searched test", pictures[1:]), Section("Tables", tables)]
    confusions = {f"confusion_{name}": each.confusion for name, each in result.recoveries.items()}
    return Report(
        "discriminate",
        "Test items that tell the models apart",
        listed(labels),
        found,
        sections,
        result.tables() | confusions,
        settings,
        cautions(settings),
        files,
        opening=pictures[0],
    )
