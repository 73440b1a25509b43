"""The files of a bundle that are the same for every participant: the player, and the manifest that it reads first."""

from pathlib import Path

from ...files import short_digest
from ...study.settings.run_settings import Settings
from ...validation import FORMAT
from ..desktop.calibration import CARD_HEIGHT_MM, CARD_WIDTH_MM, NARROWEST_SCREEN_MM, WIDEST_SCREEN_MM
from ..text_direction import is_right_to_left
from .bundle import BundleFacts
from .compiling import as_words, colours_of
from .marks import Data
from .stage import NARROWEST_CSS_PX, StageSize

PLAYER_FOLDER = Path(__file__).with_name("player")
_CARD = {
    "width_mm": CARD_WIDTH_MM,
    "height_mm": CARD_HEIGHT_MM,
    "narrowest_screen_mm": NARROWEST_SCREEN_MM,
    "widest_screen_mm": WIDEST_SCREEN_MM,
}


def player_files() -> dict[str, bytes]:
    """Read the player's files, by their names."""
    paths = [path for path in sorted(PLAYER_FOLDER.iterdir()) if path.suffix in (".html", ".css", ".js")]
    return {path.name: path.read_bytes() for path in paths}


def manifest_of(facts: BundleFacts, settings: Settings, stage: StageSize) -> Data:
    """Write down what the player must know before a participant has a place. player/types.js lists the fields."""
    online = settings.online
    right_to_left = is_right_to_left(settings)
    size = {"width": stage.width, "height": stage.height, "px_per_mm": stage.px_per_mm}
    return {
        "format": FORMAT,
        "study": short_digest(f"study {facts.key}".encode()),
        "bundle": facts.name,
        "places": len(facts.conditions),
        "pilot": facts.pilot,
        "id_parameter": facts.id_parameter,
        "transport": "server",
        "stage": size | {"narrowest_css_px": NARROWEST_CSS_PX},
        "card": _CARD if stage.has_bars else None,
        "exits": {
            "completed": online.completed_url,
            "declined": online.declined_url,
            "unsuitable": online.unsuitable_url,
        },
        "language": online.language,
        "dir": "rtl" if right_to_left else "ltr",
        "colours": colours_of(settings),
        "text": {key: as_words(text, right_to_left) for key, text in online.text},
    }
