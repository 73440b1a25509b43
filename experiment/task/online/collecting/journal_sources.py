"""Finding journals: those that `ibre serve` stored, those that participants downloaded, and those from JATOS."""

import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile, is_zipfile

from ....errors import InputError
from ....files import MAX_BYTES, check_file, decode, patiently
from ....study.names import is_hidden
from ....wording import count_of
from ..journal_events import Event, OpeningEvent, read_event
from ..journal_files import JOURNAL_SUFFIX, LARGEST_JOURNAL

JATOS_RESULT = "data.txt"
MOST_DAMAGED_LINES = 1000
"""A file with more than these is no journal, and is not read to its end."""
_LINE = re.compile(rb"[^\r\n]+")


@dataclass
class JournalSource:
    """Everything that has been found of one run's journal.

    Attributes
    ----------
    served : the file that the study keeps, if there is one. It is read when it is needed.
    lines : the distinct lines that other files hold
    size : the number of bytes in those lines
    """

    run: str
    served: Path | None = None
    lines: dict[bytes, None] = field(default_factory=dict)
    size: int = 0

    def add(self, line: bytes) -> None:
        """Keep a line, unless the journal is already longer than any that a browser could have sent."""
        if self.size <= LARGEST_JOURNAL and line not in self.lines:
            self.lines[line] = None
            self.size += len(line)

    def events(self) -> Iterator[Event]:
        """Go through its events, in the order found. What a crash left of a line is passed over."""
        stored = b""
        if self.served:
            with suppress(FileNotFoundError):  # It was erased just now.
                stored = patiently(self.served.read_bytes)
        for line in dict.fromkeys(_lines_in(stored)) | self.lines:
            event = read_event(line)
            if event and event.run == self.run:
                yield event

    def opening(self) -> OpeningEvent | None:
        """Find the event that says whose journal this is."""
        openings = (event for event in self.events() if isinstance(event, OpeningEvent))
        return next((event for event in openings if event.n == 0), None)


def find_journals(served: Sequence[Path], given: Sequence[Path], problems: list[str]) -> list[JournalSource]:
    """Sort the lines of the `served` journals and of the `given` files and folders by their run."""
    sources = {path.stem: JournalSource(path.stem, path) for path in served}
    run_of_line: dict[bytes, str] = {}  # Each sitting sends the whole journal again, so many lines come twice.
    for path in given:
        has_events = False
        for name, content in _journal_texts(path):
            damaged = 0
            for line in _lines_in(content):
                run = run_of_line.get(line) or _run_of(line)
                if run:
                    run_of_line[line] = run
                    sources.setdefault(run, JournalSource(run)).add(line)
                    has_events = True
                else:
                    damaged += 1
                if damaged > MOST_DAMAGED_LINES:
                    break
            if damaged > MOST_DAMAGED_LINES:
                problems.append(
                    f"{name} has over {MOST_DAMAGED_LINES:,} lines that are not events. The rest is unread."
                )
            elif damaged:
                problems.append(f"{name} has {count_of(damaged, 'line')} that could not be read as an event.")
        if not has_events:
            raise InputError(
                f"{path} holds no journal that this ibre can read. Give a results archive from JATOS, or a file that "
                "a participant downloaded at the end of the study."
            )
    return list(sources.values())


def _run_of(line: bytes) -> str:
    event = read_event(line)
    return event.run if event else ""


def _lines_in(content: bytes) -> Iterator[bytes]:
    for match in _LINE.finditer(content):
        if line := match[0].strip():
            yield line


def _journal_texts(path: Path) -> Iterator[tuple[str, bytes]]:
    """Give the name and the content of each journal file at a path. A folder is taken for an unpacked archive."""
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if _is_journal_name(file.name) and file.is_file():
                yield from _journal_texts(file)
        return
    check_file(path)
    if is_zipfile(path):
        yield from _archived_texts(path)
        return
    content = patiently(path.read_bytes)
    if content.startswith(b"PK"):
        raise _damaged_archive(path)
    with suppress(InputError):  # An editor may have saved it again, with a byte-order mark or as UTF-16.
        content = decode(content, path).encode()
    yield str(path), content


def _archived_texts(path: Path) -> Iterator[tuple[str, bytes]]:
    """Read an archive's results. Its metadata, which hold recruitment IDs, are never opened."""
    try:
        with ZipFile(path) as archive:
            parts = [part for part in archive.infolist() if _is_journal_name(PurePosixPath(part.filename).name)]
            if sum(part.file_size for part in parts) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than {MAX_BYTES // 10**6} MB. Export fewer results at once.")
            for part in parts:
                with archive.open(part) as file:
                    yield f"{ascii(part.filename)} in {path}", file.read(part.file_size)
    except (BadZipFile, zlib.error, EOFError, RuntimeError):  # A zip with a password raises RuntimeError.
        raise _damaged_archive(path) from None


def _is_journal_name(name: str) -> bool:
    return not is_hidden(Path(name)) and (name.lower() == JATOS_RESULT or name.lower().endswith(JOURNAL_SUFFIX))


def _damaged_archive(path: Path) -> InputError:
    return InputError(f"{path} is cut short or damaged, or has a password. Export the results again.")
