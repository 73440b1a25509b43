"""Advice for someone whose TOML file cannot be read. It names the line, and the usual cause."""

import re
import tomllib

# A pattern for each common slip, and what to say of a line that matches it. The first match is used.
_SLIPS = (
    (r"\r", "has an old kind of line ending. Save the file with Windows or Unix line endings"),
    (
        r"^[^\"'#]*[“”‘’„«»]|^[^\"]*\"[^\"]*[“”][^\"]*$",
        'has curly quotes. Type plain ones, as in "text"',
    ),
    (r"^[^\"']*[\u00a0\u3000\u200b]", "has a special space, which comes from pasting. Type the line again"),
    (r"^\{\\rtf", "is rich text. Save the file as plain text"),
    (r"=\s*(True|False|TRUE|FALSE|[Yy]es|[Nn]o)\s*(#.*)?$", "needs true or false, in small letters"),
    (r"=\s*#[0-9A-Fa-f]{6}\b", 'needs quotes around the colour, as in "#0072B2"'),
    (r"=\s*\d+[, ]\d+\s*(#.*)?$", "has a comma or space in a number. Write it like 1500 or 0.75"),
    (r"=\s*(\.\d+|0\d+)\s*(#.*)?$", 'needs a number such as 0.75 or 7, or quotes around an ID such as "007"'),
    (r"=\s*[\d.]+\s*(ms|s|sec|seconds|mm|%)\s*(#.*)?$", "has a unit. Give only the number, in the key's own unit"),
    (r"=\s*(#.*)?$", 'has no value. Give one, or "" for no text'),
    (r"^\s*[\w.-]+\s*:", "needs = in place of the colon"),
    (r"^\s*[\w-]+ [\w -]+=|^\s*\[[\w.-]+ [\w .-]+\]", "has a space in a name. Join the words with _"),
    (r"\"[^\"]*\\[^\"\\\s]", "has a backslash. In a path, write / in its place"),
    (r"=\s*\[?\s*(?!true|false)[^\W\d]", 'needs quotes around text, as in "some words"'),
    (r"=\s*\"[^\"]*\"\s*,\s*\"", 'needs square brackets around a list, as in ["a", "b"]'),
    (r"^[^\"]*\"[^\"]*$", 'lacks a closing quote. For text of several lines, put """ at each end'),
    (r"\[.*\"[^\",]*\"\s+\"", "needs a comma between the entries of its list"),
    (r"=\s*\"[^\"]*\"[^\s#,\]}].*\"", 'has a quote inside a text. Put """ at each end of the text'),
)
_LONGEST_SEARCHED = 1000
"""Only this much of a line is searched for a slip, since some of the patterns are slow on a very long one."""
_LONGEST_QUOTED = 80


def advice(text: str, error: tomllib.TOMLDecodeError) -> str:
    """Explain an error in a sentence that begins with the line's number, such as ``line 3 has curly quotes``."""
    lines = text.split("\n")
    line_number = _line_of_error(text, error)
    if text.count('"""') % 2 == 1:
        opened_on = _start_of_unclosed_text(lines[:line_number])
        if opened_on is not None:
            return f'line {opened_on} begins a text that never ends. Put """ after its last word.'
    line = lines[line_number - 1].rstrip()
    quoted = " ".join(line.split())[:_LONGEST_QUOTED]
    return f"line {line_number} {_likely_cause(line, error)}. The line is: {quoted}"


def _line_of_error(text: str, error: tomllib.TOMLDecodeError) -> int:
    """Find the line at which the parser gave up. If it names none, it had reached the end of the file."""
    named = re.search(r"at line (\d+)", str(error))
    if named:
        return int(named[1])
    return len(text.rstrip().split("\n"))


def _start_of_unclosed_text(lines: list[str]) -> int | None:
    """Find the first line that opens a text of several lines which is not closed before the next one opens."""
    opened_on = None
    for line_number, line in enumerate(lines, start=1):
        opens_or_closes = line.count('"""') % 2 == 1
        if not opens_or_closes:
            continue
        if not re.search(r'=\s*"""', line):
            opened_on = None
        elif opened_on is None:
            opened_on = line_number
        else:
            break
    return opened_on


def _likely_cause(line: str, error: tomllib.TOMLDecodeError) -> str:
    """Say what is wrong with a line. The parser is sure of a repeat, but a slip explains more than its other errors."""
    message = str(error)
    if "twice" in message:
        return "repeats a section. Move its keys under the first one"
    if "overwrite" in message:
        return "repeats a key. Keep one of them"
    for pattern, cause in _SLIPS:
        if re.search(pattern, line[:_LONGEST_SEARCHED]):
            return cause
    if "Unclosed array" in message:
        return "is in a list that lacks a comma between entries, or its closing ]"
    return 'cannot be read. Write each line as key = value, with text in "quotes", or as a [section]'
