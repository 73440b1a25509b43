"""Writing numbers and the results of tests in APA style."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ...experiment.wording import count_of
from .page import Column

Row = Mapping[Any, Any]
"""One row of a table, by the names of its columns."""
NumberFormat = Callable[[float], str]

ENOUGH_KEPT = 0.8
"""A test that keeps less than this part of its people or responses says so."""
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def _rounded(value: float, places: int) -> float:
    return round(float(value), places) + 0.0  # adding zero turns −0.0 into 0.0


def _with_minus_sign(text: str) -> str:
    return text.replace("-", "−")


def fixed(places: int) -> NumberFormat:
    """Make a function that writes a number with this many decimal places, and commas between thousands."""

    def write(value: float) -> str:
        return _with_minus_sign(f"{_rounded(value, places):,.{places}f}")

    return write


whole = fixed(0)
one = fixed(1)
two = fixed(2)


def share(value: float, places: int = 2) -> str:
    """Write a number without its leading zero, as APA style does for anything that cannot pass 1.

    Examples
    --------
    >>> share(0.6706), share(-0.05), share(1)
    ('.67', '−.05', '1.00')
    """
    text = fixed(places)(value)
    if text.startswith(("0.", "−0.")):
        return text.replace("0.", ".", 1)
    return text


def percent(value: float) -> str:
    """Write a proportion as a whole percentage."""
    return _with_minus_sign(f"{_rounded(value, 2):.0%}")


def short(value: float) -> str:
    """Write a number to three significant figures."""
    return f"{value:.3g}"


def degrees(value: float) -> str:
    """Write degrees of freedom, with decimals only if they are fractional."""
    return f"{value:.0f}" if float(value).is_integer() else f"{value:.2f}"


def p_value(value: float) -> str:
    """Write a p value for a table, such as ``.032`` or ``< .001``."""
    if value < 0.001:
        return "< .001"
    if value > 0.999:
        return "> .999"
    return share(value, 3)


def p_is(value: float) -> str:
    """Write a p value for a sentence, such as ``p = .032`` or ``p < .001``."""
    text = p_value(value)
    return f"p {text}" if text.startswith(("<", ">")) else f"p = {text}"


def bayes_from_log10(log10: float) -> str:
    """Write a Bayes factor, given its logarithm. Below 0.01 and from 1,000 it is written with a power of ten."""
    if -2 <= log10 < 3:
        return f"{10**log10:.2f}"
    mantissa, _, carry = f"{10 ** (log10 % 1):.2e}".partition("e")  # 9.999 rounds to 1.00, and carries a power
    power = math.floor(log10) + int(carry)
    return f"{mantissa} × 10{str(power).translate(_SUPERSCRIPTS)}"


def bayes_factor(value: float) -> str:
    """Write a Bayes factor, which is infinite if it was too large for a float."""
    return "> 10³⁰⁸" if math.isinf(value) else bayes_from_log10(math.log10(value))


def listed(names: Iterable[object]) -> str:
    """Join names as ``a, b and c``. With no names the text is empty."""
    texts = [str(name) for name in names]
    if len(texts) < 2:
        return "".join(texts)
    return f"{', '.join(texts[:-1])} and {texts[-1]}"


def people(count: int) -> str:
    """Write a number of participants."""
    return count_of(count, "participant")


def mean_and_sd(mean: float, sd: float, write: NumberFormat) -> str:
    """Write a mean, with its standard deviation if it has one.

    Examples
    --------
    >>> mean_and_sd(0.6706, 0.2, share)
    'M = .67, SD = .20'
    """
    if math.isnan(sd):
        return f"M = {write(mean)}"
    return f"M = {write(mean)}, SD = {write(sd)}"


def final_p(row: Row) -> str:
    """Write the p that a test's verdict rests on, and say so if Holm's correction changed it."""
    text = p_is(row["p_holm"])
    return text if text == p_is(row["p"]) else f"corrected {text}"


def apa(row: Row, mean: str, write: NumberFormat = share, symbol: str = "M") -> str:
    """Write a row of a table of tests over participants, such as ``M = .64, 95% CI [...], t(14) = ...``.

    `mean` is the column that holds the estimate. The text ends a sentence, and any note follows it.
    """
    if math.isnan(row[mean]):
        return f"no estimate. {row['note']}"
    is_t_test = not math.isnan(row["t"])
    parts = [f"{symbol} = {write(row[mean])}"]
    if is_t_test and symbol == "M":
        parts.append(f"SD = {write(row['sd'])}")
    if is_t_test:
        parts.append(f"95% CI [{write(row['ci_low'])}, {write(row['ci_high'])}]")
        parts.append(f"t({degrees(row['df'])}) = {two(row['t'])}")
    if not math.isnan(row["p"]):
        p = p_is(row["p"])
        if p_is(row["p_holm"]) != p:
            p += f" (Holm-corrected {p_is(row['p_holm'])})"
        parts.append(p)
    if is_t_test:
        parts.append(f"d = {two(row['d'])}")
        parts.append(f"BF10 = {bayes_from_log10(row['log10_bf10'])}")
    return f"{', '.join(parts)}. {row['note']}".strip()


def apa_f(row: Row) -> str:
    """Write one effect of an analysis of variance, with the Greenhouse-Geisser correction wherever it applies."""
    epsilon = row["epsilon"]
    is_corrected = not math.isclose(epsilon, 1)
    df1 = row["df1"]
    df2 = row["df2"]
    if is_corrected:
        df1 *= epsilon
        df2 *= epsilon
    parts = [f"F({degrees(df1)}, {degrees(df2)}) = {two(row['f'])}", p_is(row["p_corrected"])]
    if is_corrected:
        parts.append(f"ε = {share(epsilon)}")
    eta_squared = share(row["ges"], 3)
    parts.append("η²G < .001" if eta_squared == share(0, 3) else f"η²G = {eta_squared}")
    return ", ".join(parts)


def losses(row: Row) -> str:
    """Say so if a test rests on too few of its people or responses. The sentence starts with a space, or is empty."""
    kept = []
    if row["participants"] < ENOUGH_KEPT * row["of_participants"]:
        kept.append(f"{row['participants']:,} of {people(row['of_participants'])}")
    if row["responses_counted"] < ENOUGH_KEPT:
        kept.append(f"{percent(row['responses_counted'])} of the responses")
    if not kept:
        return ""
    return f" This rests on only {listed(kept)}; the rest were other outcomes or missing."


def apa_chi_square(row: Row) -> str:
    """Write a row of the table of chi-square tests. The text ends a sentence, and any note follows it."""
    if math.isnan(row["chi2"]):
        return f"no test. {row['note']}"
    return f"χ²({row['df']}, N = {row['n']}) = {two(row['chi2'])}, {p_is(row['p'])}. {row['note']}".strip()


def interval_columns(write: NumberFormat) -> dict[str, Column]:
    """Give the headings and formats with which a page shows a confidence interval."""
    return {"95% CI from": ("ci_low", write), "to": ("ci_high", write)}


def test_columns(heading: str, mean: str, write: NumberFormat = share) -> dict[str, Column]:
    """Give the headings and formats with which a page shows a table of tests, whose estimate is the column `mean`."""
    return {
        "N": ("participants", whole),
        heading: (mean, write),
        **interval_columns(write),
        "t": ("t", two),
        "df": ("df", degrees),
        "p": ("p", p_value),
        "Holm p": ("p_holm", p_value),
        "d": ("d", two),
        "BF10": ("log10_bf10", bayes_from_log10),
        "Note": "note",
    }
