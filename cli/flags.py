"""How the command spells the arguments that the library's messages name."""

_SINGULAR = {"designs": "design", "models": "model", "parameters": "param", "answers": "answer", "findings": "finding"}
"""In Python these arguments take a list. Their flags take one value, and may be repeated."""


def as_flag(name: str, value: object = None) -> str:
    """Spell an argument as a flag, such as ``--accuracy-on test``."""
    flag = "--" + _SINGULAR.get(name, name).replace("_", "-")
    if value is None or value is True:
        return flag
    values = value if isinstance(value, list) else [value]
    return " ".join(f"{flag} {one}" for one in values)
