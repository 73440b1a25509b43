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

from ..errors import InputError

SMALLEST_PX = 14
LEADING = 1.45
_UNSPACED = "\u0e00-\u0eff\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
"""Scripts that may break between letters."""
_MEASURE = RendererAgg(1, 1, 72)


@lru_cache(maxsize=512)
def render(text: str, font: str, size: int, width: int, height: int, paragraphs: bool = False) -> np.ndarray:
    """Ink coverage from 0 to 255, no larger than `width` x `height`. Text wraps, and shrinks if it must."""
    families = _families(font, frozenset(text))
    for px in range(max(size, SMALLEST_PX), SMALLEST_PX - 1, -1):
        style = FontProperties(family=families, size=px)
        margin = px // 6  # some letters overhang their place
        lines = [line for part in text.strip().split("\n") for line in _wrap(part, style, width - 2 * margin)]
        widths = [_width(line, style) for line in lines]
        if max(widths) <= width - 2 * margin and len(lines) * px * LEADING <= height:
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


def _wrap(paragraph: str, style: FontProperties, width: int) -> list[str]:
    lines = [""]
    for piece in re.findall(f"[{_UNSPACED}] *|[^ {_UNSPACED}]+ *", paragraph.replace("\t", " ").strip()):
        clings = unicodedata.category(piece[0]) in ("Mn", "Mc", "Po", "Pe") and not lines[-1].endswith(" ")
        if lines[-1] and not clings and _width((lines[-1] + piece).rstrip(), style) > width - style.get_size():
            lines.append("")
        lines[-1] += piece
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
