"""Settings that are laid over each other."""

from collections.abc import Mapping
from typing import Any

Layer = Mapping[str, Any]


def layered(*layers: Layer) -> dict[str, Any]:
    """Combine settings key by key, at every depth. A later layer wins, and no layer is changed."""
    combined: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(value, dict):
                below = combined.get(key)
                combined[key] = layered(below if isinstance(below, dict) else {}, value)
            else:
                combined[key] = value
    return combined
