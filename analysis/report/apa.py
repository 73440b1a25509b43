"""Numbers and test results in APA style."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ...experiment import Dataset, Design
from ..published.printed_results import Published
from ..sources import Data
from .page import Column

MOST = 0.8


def fixed(places: int) -> Callable[[float], str]:
    return lambda value: f"{round(value, places) + 0.0:,.{places}f}".replace("-", "−")


whole, one, two = fixed(0), fixed(1), fixed(2)


def share(value: float, places: int = 2) -> str:
    """Without the leading zero, as for anything that cannot pass 1."""
    text = fixed(places)(value)
    return text.replace("0.", ".", 1) if text.lstrip("−").startswith("0.") else text


def percent(value: float) -> str:
    return f"{round(value, 2) + 0.0:.0%}".replace("-", "−")


def short(value: float) -> str:
    return f"{value:.3g}"


def degrees(value: float) -> str:
    return f"{value:.0f}" if float(value).is_integer() else f"{value:.2f}"


def p_value(value: float) -> str:
    return "< .001" if value < 0.001 else "> .999" if value > 0.999 else share(value, 3)


def p_is(value: float) -> str:
    text = p_value(value)
    return f"p {text}" if text[0] in "<>" else f"p = {text}"


def bayes(log10: float) -> str:
    if -2 <= log10 < 3:
        return f"{10**log10:.2f}"
    mantissa, _, carry = f"{10 ** (log10 % 1):.2e}".partition("e")
    power = str(math.floor(log10) + int(carry)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"{mantissa} × 10{power}"


def bayes_plain(value: float) -> str:
    return "> 10³⁰⁸" if math.isinf(value) else bayes(math.log10(value))


def listed(names: Iterable[object]) -> str:
    *most, last = [str(name) for name in names] or [""]
    return f"{', '.join(most)} and {last}" if most else last


def people(count: int) -> str:
    return f"{count:,} participant{'s' * (count != 1)}"


def apa(row: Mapping[Any, Any], mean: str, write: Callable[[float], str] = share, symbol: str = "M") -> str:
    """A row of a table of participant-level tests, such as ``M = .64, 95% CI [...], t(14) = ...``."""
    if math.isnan(row[mean]):
        return f"no estimate. {row['note']}"
    parts = [f"{symbol} = {write(row[mean])}"]
    if not math.isnan(row["t"]):
        parts += [
            f"95% CI [{write(row['ci_low'])}, {write(row['ci_high'])}]",
            f"t({degrees(row['df'])}) = {two(row['t'])}",
        ]
    if not math.isnan(row["p"]):
        parts.append(p_is(row["p"]) + (f" (Holm-corrected {p_is(row['p_holm'])})" if row["p_holm"] != row["p"] else ""))
    if not math.isnan(row["t"]):
        parts += [f"d = {two(row['d'])}", f"BF10 = {bayes(row['log10_bf10'])}"]
    return f"{', '.join(parts)}. {row['note']}".strip()


def losses(row: Mapping[Any, Any]) -> str:
    """A sentence for a test that rests on less than four fifths of its people or responses, and otherwise nothing."""
    lost = []
    if row["participants"] < MOST * row["of_participants"]:
        lost.append(f"{row['participants']:,} of {people(row['of_participants'])}")
    if row["responses_counted"] < MOST:
        lost.append(f"{percent(row['responses_counted'])} of the responses")
    return f" This rests on only {listed(lost)}; the rest were other outcomes or missing." if lost else ""


def apa_chi_square(row: Mapping[Any, Any]) -> str:
    if math.isnan(row["chi2"]):
        return f"no test. {row['note']}"
    return f"χ²({row['df']}, N = {row['n']}) = {two(row['chi2'])}, {p_is(row['p'])}. {row['note']}".strip()


def interval_columns(write: Callable[[float], str]) -> dict[str, Column]:
    return {"95% CI from": ("ci_low", write), "to": ("ci_high", write)}


def test_columns(heading: str, mean: str, write: Callable[[float], str] = share) -> dict[str, Column]:
    return {
        "N": ("participants", whole),
        heading: (mean, write),
        **interval_columns(write),
        "t": ("t", two),
        "df": ("df", degrees),
        "p": ("p", p_value),
        "Holm p": ("p_holm", p_value),
        "d": ("d", two),
        "BF10": ("log10_bf10", bayes),
        "Note": "note",
    }


def titles(designs: Iterable[Design]) -> dict[str, str]:
    """What to call each design in prose: its title, unless that is missing or shared."""
    designs = list(designs)
    given = [design.title for design in designs]
    return {each.name: each.title if each.title and given.count(each.title) == 1 else each.name for each in designs}


def data_subtitle(data: Data) -> str:
    if isinstance(data, Published):
        return f"Published counts from {data.citation}"
    return (
        f"{people(len(data.participants))}, {len(data.trials):,} trials, in "
        f"{listed(each.name for each in data.designs)}"
    )


def data_cautions(data: Data) -> list[str]:
    if not isinstance(data, Dataset):
        return []
    models = sorted({str(record.about["model"]) for record in data.records if "model" in record.about})
    cautions = []
    if data.kinds & {"simulated", "autopilot"}:
        which = "These data are" if data.kinds <= {"simulated", "autopilot"} else "Some of these data are"
        cautions.append(
            f"{which} simulated{' from ' + listed(models) if models else ''}. They are not evidence about people."
        )
    if "pilot" in data.kinds:
        cautions.append("Pilot runs are included. Their bars may not have been at true size.")
    return [*cautions, *data.notes]
