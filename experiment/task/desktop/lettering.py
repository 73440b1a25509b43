"""Sets text as pictures, in any writing system.

Matplotlib sets the text, because it shapes and orders complex scripts alike on every system, and can be asked
whether a font has a letter. PsychoPy's own text silently falls back to empty boxes. All sizes are in pixels.
"""

import math
import re
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties

from ...errors import InputError
from ..text_direction import LEFT_TO_RIGHT_MARK, RIGHT_TO_LEFT_MARK

SMALLEST_PX = 14
LEADING = 1.45
"""The height of a line, in font sizes."""
LEAST_LINE_PX = math.ceil(SMALLEST_PX * LEADING)
BASELINE = 1.08
"""How far a line's baseline is below its top, in font sizes."""
DPI = 72
"""At this resolution, one of Matplotlib's points is one pixel."""
FEWEST_LINES_AT_FOOT = 2
"""A paragraph that is longer than a page begins at the foot of one only if this many of its lines fit there."""

PAGE_BREAK = re.compile(r"(?m)^[ \t]*-{3,}[ \t]*$")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_UNSPACED = "\u0e00-\u0eff\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
"""The letters of Thai, Lao, Khmer, Chinese and Japanese, between any two of which a line may break."""
_UNBREAKABLE = re.compile(f"[{_UNSPACED}] *|[^ {_UNSPACED}]{{1,40}} *")
"""One such letter or one word, with the spaces after it. A word such as a web address breaks after 40 letters."""
_NEVER_FIRST = ("Mn", "Mc", "Po", "Pe")
"""The Unicode categories of accents and of closing punctuation, which stay with the letter before them."""
_MEASURER = RendererAgg(1, 1, DPI)


@lru_cache(maxsize=64)
def paginate(text: str, font: str, size: int, width: int, height: int) -> list[str]:
    """Cut text into pages that each fit at full size.

    A line of dashes always starts a new page. Other breaks fall between paragraphs where they can.
    """
    size = max(size, SMALLEST_PX)
    style = FontProperties(family=_families(font, frozenset(text)), size=size)
    lines_a_page = int(height / (size * LEADING))
    pages: list[list[str]] = []
    for section in PAGE_BREAK.split(text):
        pages.append([])
        for paragraph in _PARAGRAPH_BREAK.split(section.strip()):
            lines = _wrap(paragraph, style, width - 2 * _margin(size))
            _add_paragraph(pages, lines, lines_a_page)
    return ["\n".join(lines) for lines in pages if any(lines)] or [""]


def _add_paragraph(pages: list[list[str]], lines: list[str], lines_a_page: int) -> None:
    if pages[-1]:
        lines_left = lines_a_page - len(pages[-1]) - 1  # after a blank line
        fits_here = len(lines) <= lines_left
        must_be_split = len(lines) > lines_a_page
        if fits_here or (must_be_split and lines_left >= FEWEST_LINES_AT_FOOT):
            pages[-1].append("")
        else:
            pages.append([])
    for line in lines:
        if len(pages[-1]) >= max(lines_a_page, 1):
            pages.append([])
        pages[-1].append(line)


def render(
    text: str, font: str, size: int, width: int, height: int, paragraphs: bool = False, right_to_left: bool = False
) -> np.ndarray:
    """Return how much ink covers each pixel, from 0 to 255, in an array no larger than `width` x `height`.

    The text wraps, and shrinks if it must. Lines are centred, but those of `paragraphs` start at the same edge.
    Every line runs in the direction that is given, whatever its first letter is.
    """
    size, style, lines, line_widths = _shrink_to_fit(text, font, size, width, height)
    margin = _margin(size)
    widest = max(line_widths)
    canvas = RendererAgg(math.ceil(widest) + 2 * margin, int(len(lines) * size * LEADING), DPI)
    space_on_left = 0.5  # the share of a short line's spare width that goes on its left
    if paragraphs and len(lines) > 1:
        space_on_left = 1 if right_to_left else 0
    direction_mark = RIGHT_TO_LEFT_MARK if right_to_left else LEFT_TO_RIGHT_MARK
    for index, (line, line_width) in enumerate(zip(lines, line_widths, strict=True)):
        if line:
            left = margin + space_on_left * (widest - line_width)
            baseline = (index * LEADING + BASELINE) * size
            canvas.draw_text(canvas.new_gc(), round(left), round(baseline), direction_mark + line, style, 0)
    return np.asarray(canvas.buffer_rgba())[..., 3].copy()


def _shrink_to_fit(
    text: str, font: str, largest: int, width: int, height: int
) -> tuple[int, FontProperties, list[str], list[float]]:
    """Find the largest size at which the text fits. Returns that size, its style, the lines and their widths."""
    families = _families(font, frozenset(text))
    for size in range(max(largest, SMALLEST_PX), SMALLEST_PX - 1, -1):
        style = FontProperties(family=families, size=size)
        usable_width = width - 2 * _margin(size)
        lines = _wrap(text.strip(), style, usable_width)
        if len(lines) * size * LEADING <= height:
            line_widths = [_width(line, style) for line in lines]
            if max(line_widths) <= usable_width:
                return size, style, lines, line_widths
    raise InputError(f"This text does not fit its place on this screen. Shorten it in study.toml: {text[:60]!r}")


def _margin(size: int) -> int:
    """Return the space to leave on either side of the text, since some letters overhang their place."""
    return size // 6


def _width(line: str, style: FontProperties) -> float:
    if not line:
        return 0
    width, _, _ = _MEASURER.get_text_width_height_descent(line, style, False)
    return width


@lru_cache(maxsize=20_000)
def _advance(piece: str, style: FontProperties) -> float:
    """Measure how far a word or a space moves the pen. Measuring whole lines again and again would take seconds.

    Matplotlib measures only ink, so the piece goes between two upright lines, whose own width is taken off.
    """
    if not piece:
        return _width("||", style)
    return _width(f"|{piece}|", style) - _advance("", style)


def _wrap(text: str, style: FontProperties, width: int) -> list[str]:
    """Break text into lines no wider than `width`, keeping its own line breaks."""
    lines = []
    for own_line in text.split("\n"):
        lines += _wrap_line(own_line.replace("\t", " ").strip(), style, width)
    return lines


def _wrap_line(text: str, style: FontProperties, width: int) -> list[str]:
    usable_width = width - style.get_size()  # leaves room for punctuation that has to stay on the line
    lines = [""]
    used = 0.0
    for piece in _UNBREAKABLE.findall(text):
        word = piece.rstrip(" ")
        spaces = len(piece) - len(word)
        must_stay = unicodedata.category(piece[0]) in _NEVER_FIRST and not lines[-1].endswith(" ")
        if lines[-1] and not must_stay and used + _advance(word, style) > usable_width:
            lines.append("")
            used = 0.0
        lines[-1] += piece
        used += _advance(word, style) + spaces * _advance(" ", style)
    return [line.rstrip() for line in lines]


def _families(font: str, letters: frozenset[str]) -> list[str]:
    """List the study's font, and then other installed fonts for any letters that it lacks."""
    if font not in _installed():
        raise InputError(f"The font {font!r} is not installed. Install it, or change appearance.font in study.toml.")
    families = [font]
    # Control characters (C) and spaces (Z) need no glyph.
    needed = {ord(letter) for letter in letters if unicodedata.category(letter)[0] not in "CZ"}
    missing = needed - _letters(font)
    while missing:
        fallback = _best_fallback(missing)
        if not missing & _letters(fallback):
            raise InputError(f"No installed font has the letter {chr(min(missing))!r}. Install one, such as Noto Sans.")
        families.append(fallback)
        missing -= _letters(fallback)
    return families


def _best_fallback(missing: set[int]) -> str:
    """Choose the font that has the most of these letters. Among equals, prefer a sans serif, and then a short name."""
    return max(_installed(), key=lambda name: (len(missing & _letters(name)), "Sans" in name, -len(name)))


@cache
def _installed() -> list[str]:
    """List the font families on this computer, without Matplotlib's Last Resort, which draws only placeholders."""
    manager = font_manager.fontManager
    # Matplotlib lists the system's fonts once ever, and would miss one that was installed since.
    known_files = {font.fname for font in manager.ttflist}
    for path in set(font_manager.findSystemFonts()) - known_files:
        with suppress(OSError, RuntimeError):  # such as a bitmap font
            manager.addfont(path)
    return sorted({font.name for font in manager.ttflist if not font.name.startswith("Last Resort")})


@cache
def _letters(family: str) -> set[int]:
    """Return the code points that a font has."""
    path = font_manager.findfont(FontProperties(family=[family]))
    return set(font_manager.get_font(path).get_charmap())
