"""Showing a result in a notebook as it prints."""

from html import escape


class Printable:
    """A result whose `str` is what a console and a notebook show."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"
