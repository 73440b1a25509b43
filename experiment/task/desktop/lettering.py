"""Text as pictures, in any script.

Matplotlib sets the text, because it shapes and orders complex scripts alike on every system, and can be
asked whether a font has a letter. PsychoPy's own text falls back to empty boxes without a word.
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

SMALLEST_PX = 14
LEADING = 1.45
_UNSPACED = "\u0e00-\u0eff\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
"""Scripts that may break between letters."""
_MEASURE = RendererAgg(1, 1, 72)


@lru_cache(maxsize=64)
def paginate(text: str, font: str, size: int, width: int, height: int) -> list[str]:
    """Text cut into parts that each fit at full size: at a line of dashes, then between paragraphs if it can be."""
    size = max(size, SMALLEST_PX)
    style, most = FontProperties(family=_families(font, frozenset(text)), size=size), int(height / (size * LEADING))
    pages: list[list[str]] = []
    for section in re.split(r"(?m)^[ \t]*-{3,}[ \t]*$", text):
        pages.append([])
        for paragraph in re.split(r"\n\s*\n", section.strip()):
            lines = [line for part in paragraph.split("\n") for line in _wrap(part, style, width - 2 * (size // 6))]
            left = most - len(pages[-1]) - 1
            if pages[-1] and left < len(lines) and (len(lines) <= most or left < 2):
                pages.append([])
            for line in [""] * bool(pages[-1]) + lines:
                if len(pages[-1]) >= max(most, 1):
                    pages.append([])
                pages[-1].append(line)
    return ["\n".join(lines) for lines in pages if any(lines)] or [""]


def render(text: str, font: str, size: int, width: int, height: int, paragraphs: bool = False) -> np.ndarray:
    """Ink coverage from 0 to 255, no larger than `width` x `height`. Text wraps, and shrinks if it must."""
    families = _families(font, frozenset(text))
    for px in range(max(size, SMALLEST_PX), SMALLEST_PX - 1, -1):
        style = FontProperties(family=families, size=px)
        margin = px // 6  # some letters overhang their place
        lines = [line for part in text.strip().split("\n") for line in _wrap(part, style, width - 2 * margin)]
        if len(lines) * px * LEADING <= height:
            widths = [_width(line, style) for line in lines]
            if max(widths) <= width - 2 * margin:
                break
    else:
        raise InputError(f"This text does not fit its place on this screen. Shorten it in study.toml: {text[:60]!r}")
    canvas = RendererAgg(math.ceil(max(widths)) + 2 * margin, int(len(lines) * px * LEADING), 72)
    first = next((kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL")), "L")
    align = 0.5 if not paragraphs or len(lines) == 1 else 0 if first == "L" else 1
    for index, (line, length) in enumerate(zip(lines, widths, strict=True)):
        if line:
            left, baseline = margin + align * (max(widths) - length), (index * LEADING + 1.08) * px
            canvas.draw_text(canvas.new_gc(), round(left), round(baseline), line, style, 0)
    return np.asarray(canvas.buffer_rgba())[..., 3].copy()


def _width(line: str, style: FontProperties) -> float:
    return _MEASURE.get_text_width_height_descent(line, style, False)[0] if line else 0


@lru_cache(maxsize=20_000)
def _advance(piece: str, style: FontProperties) -> float:
    """How far a word or a space moves the pen. Measuring whole lines again and again would take seconds."""
    return _width(f"|{piece}|", style) - (_advance("", style) if piece else 0)


def _wrap(paragraph: str, style: FontProperties, width: int) -> list[str]:
    lines, used = [""], 0.0
    # A very long word, such as a web address, can be broken too.
    for piece in re.findall(f"[{_UNSPACED}] *|[^ {_UNSPACED}]{{1,40}} *", paragraph.replace("\t", " ").strip()):
        clings = unicodedata.category(piece[0]) in ("Mn", "Mc", "Po", "Pe") and not lines[-1].endswith(" ")
        word = piece.rstrip(" ")
        if lines[-1] and not clings and used + _advance(word, style) > width - style.get_size():
            lines, used = [*lines, ""], 0.0
        lines[-1] += piece
        used += _advance(word, style) + (len(piece) - len(word)) * _advance(" ", style)
    return [line.rstrip() for line in lines]


def _families(font: str, letters: frozenset[str]) -> list[str]:
    """The study's font, then other installed fonts for any letters that it lacks."""
    if font not in _installed():
        raise InputError(f"The font {font!r} is not installed. Install it, or change appearance.font in study.toml.")
    families = [font]
    missing = {ord(each) for each in letters if unicodedata.category(each)[0] not in "CZ"} - _letters(font)
    while missing:
        best = max(_installed(), key=lambda name: (len(missing & _letters(name)), "Sans" in name, -len(name)))
        if not missing & _letters(best):
            raise InputError(f"No installed font has the letter {chr(min(missing))!r}. Install one, such as Noto Sans.")
        families.append(best)
        missing -= _letters(best)
    return families


@cache
def _installed() -> list[str]:
    manager = font_manager.fontManager
    # Matplotlib lists the system's fonts once ever, and would miss one installed since.
    for path in set(font_manager.findSystemFonts()) - {each.fname for each in manager.ttflist}:
        with suppress(OSError, RuntimeError):  # such as a bitmap font
            manager.addfont(path)
    return sorted({each.name for each in manager.ttflist if not each.name.startswith("Last Resort")})


@cache
def _letters(family: str) -> set[int]:
    return set(font_manager.get_font(font_manager.findfont(FontProperties(family=[family]))).get_charmap())
