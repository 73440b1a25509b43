"""What reports call the models. Commands and tables use their names, which are in small letters."""

from collections.abc import Iterable

_IN_PROSE = {
    "adit": "ADIT",
    "alcove": "ALCOVE",
    "association-only": "the association-only model",
    "context": "the context model",
    "corner": "Corner",
    "corner-dimension": "Corner (dimension shift)",
    "corner-no-shift": "Corner (no shift)",
    "corner-value": "Corner (value shift)",
    "dissimilarity": "the dissimilarity model",
    "elimination": "the elimination model",
    "exit": "EXIT",
    "exit-gating": "EXIT (gating)",
    "exit-shifts": "EXIT (shifts)",
    "mackintosh": "the Mackintosh model",
    "novelty": "the novelty model",
    "novelty-only": "the novelty-only model",
    "rescorla-wagner": "the Rescorla–Wagner model",
}
_ARTICLE = "the "


def in_prose(label: str) -> str:
    """Name a model in the middle of a sentence. A user's own model keeps its name.

    Examples
    --------
    >>> in_prose("novelty"), in_prose("exit:graded"), in_prose("mine")
    ('the novelty model', 'EXIT (graded)', 'mine')
    """
    name, _, encoding = label.partition(":")
    if name not in _IN_PROSE:
        return label
    return f"{_IN_PROSE[name]} ({encoding})" if encoding else _IN_PROSE[name]


def all_in_prose(labels: Iterable[str]) -> list[str]:
    """Name several models in the middle of a sentence."""
    return [in_prose(label) for label in labels]


def model_title(label: str) -> str:
    """Name a model in a table, a legend or a heading.

    Examples
    --------
    >>> model_title("novelty"), model_title("rescorla-wagner:graded")
    ('Novelty', 'Rescorla–Wagner (graded)')
    """
    words = in_prose(label)
    if words == label or not words.startswith(_ARTICLE):
        return words
    words = words.removeprefix(_ARTICLE).replace(" model", "")
    return words[0].upper() + words[1:]


def as_sentence(text: str) -> str:
    """Give a capital to a sentence that starts with a model from `in_prose`. A user's own name stays as it is."""
    if text.startswith(_ARTICLE):
        return "The " + text.removeprefix(_ARTICLE)
    return text
