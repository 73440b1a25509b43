"""Publishing a study: drawing a run for each place, and compiling them into a bundle for browsers."""

import json
import re
import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...errors import InputError, argument
from ...files import short_digest
from ...study.analysis_plan import AnalysisPlan
from ...study.names import STUDY_FILE
from ...study.plan_storage import draft_plan
from ...study.roster.served_runs import survey_collected
from ...study.runs.allocation import order_places
from ...study.runs.log import SECRET_BITS
from ...study.runs.plan import plan_run
from ...study.runs.records import Kind, Record, now, software
from ...study.settings.online_section import OnlineWording
from ...study.settings.run_settings import defaults
from ...study.settings.study_file import Condition, StudySettings, check_single_study_file
from ...validation import FORMAT
from ...wording import count_of, first_few
from ..study_checks import open_study
from ..text_direction import is_right_to_left
from ..timeline import timeline_of
from .bundle import NAME_BYTES, Bundle, BundleFacts, bundles_in, task_digest, write_bundle
from .compiling import compile_script
from .jatos_archive import check_archive_path, write_archive
from .manifest import manifest_of, player_files
from .marks import Data, ImageFiles, LayerMaker
from .printable import Printable
from .stage import StageSize, stage_for

MOST_PLACES = 2000
KEY_BYTES = 32
_LAB_WORDING = ("declined", "closing")
"""The keys of [text] that [online.text] stands in for."""
_EXITS = {"completed_url": "finish", "declined_url": "do not consent", "unsuitable_url": "cannot take part"}
_EXPERIMENTER = re.compile(r"\b(tell|telling|ask|call)\s+the\s+experimenter", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class Publication(Printable):
    """What `publish` made. Print it to see the link, the smallest screen, and anything to check.

    Attributes
    ----------
    bundle : the bundle, which is a file in the study's ``online`` folder
    smallest_screen : the size that a participant's screen must have
    notes : what the researcher should know before recruiting
    """

    bundle: Bundle
    smallest_screen: str
    notes: tuple[str, ...]

    def __str__(self) -> str:
        bundle = self.bundle
        lines = [f"Published {count_of(bundle.places, 'place')}, in {bundle.path}:"]
        lines += [f"  {count:>5,}  {label}" for label, count in sorted(Counter(bundle.conditions).items())]
        lines.append(f"Each participant's link must end in ?{bundle.id_parameter}= and their recruitment ID.")
        lines.append(f"They need a mouse or trackpad, and a screen of at least {self.smallest_screen}.")
        return "\n".join([*lines, *self.notes])


def publish(
    study: str | Path, people: int | None = None, pilot: bool = False, out: str | Path | None = None
) -> Publication:
    """Prepare a study for browsers, as a bundle that never changes. `serve` then offers the latest bundle.

    A bundle has a place for each person, with a condition and a run of its own. Every screen of every place is laid
    out now, so none can fail once someone has begun.

    Parameters
    ----------
    study : the study's folder
    people : how many people you will recruit. A place that a dropout leaves goes to someone else. Those who have
        been collected from earlier bundles are counted when the new places are given their conditions.
    pilot : make a bundle only to try the study. By default it has one place for each condition.
    out : a new ``.jzip`` file to write as well, which JATOS imports

    Returns
    -------
    The publication, whose `bundle` has the `path`, the number of `places`, and their `conditions`.

    Examples
    --------
    >>> from tempfile import mkdtemp
    >>> from ibre.experiment import init_study
    >>> study = init_study(mkdtemp(), "medin1988")
    >>> publish(study, pilot=True).bundle.conditions
    ('medin1988',)
    """
    folder = Path(study)
    if out is None:
        return _publish_bundle(folder, people, pilot)
    check_archive_path(Path(out))
    publication = _publish_bundle(folder, people, pilot)
    write_archive(publication.bundle, folder.resolve().name, Path(out))
    next_step = f"Import {out} into JATOS, and give people its General Multiple link."
    return replace(publication, notes=(*publication.notes, next_step))


def _publish_bundle(folder: Path, people: int | None, pilot: bool) -> Publication:
    settings, designs = open_study(folder)
    check_single_study_file(folder)
    conditions = [_with_online_wording(condition) for condition in settings.conditions(designs)]
    places = _places(folder, conditions, people, pilot, settings.seed)
    if not pilot:
        _check_consent(conditions, settings.where)
    stage = stage_for(conditions)
    plan = draft_plan(settings, designs)
    notes = _notes(settings, conditions, pilot)

    earlier = bundles_in(folder)
    task = task_digest(folder, settings.conditions(designs))
    source = _source_digest(task, places, plan)
    earlier_pilots = [bundle for bundle in earlier if bundle.pilot]
    if pilot and earlier_pilots and earlier_pilots[-1].source == source:
        return Publication(earlier_pilots[-1], stage.smallest_screen(), notes)

    facts = BundleFacts(
        name=secrets.token_hex(NAME_BYTES),
        made=now(),
        pilot=pilot,
        id_parameter=settings.online.id_parameter,
        key=_study_key(earlier, pilot),
        conditions=tuple(condition.label for condition in places),
        plan=plan,
        task=task,
        source=source,
    )
    kind = "pilot" if pilot else "person"
    records = [_planned_record(folder, condition, place, kind) for place, condition in enumerate(places, 1)]
    public = player_files() | _compiled_files(folder, places, records, stage)
    public["manifest.json"] = _as_json(manifest_of(facts, settings, stage))
    return Publication(write_bundle(folder, facts, records, public), stage.smallest_screen(), notes)


def _study_key(earlier: Sequence[Bundle], pilot: bool) -> str:
    """Keep the key that participants' IDs came from.

    A real bundle never takes a pilot's key. A folder that was piloted may have been copied to make another study,
    and a browser tells studies apart by their keys.
    """
    sources = [bundle for bundle in earlier if not bundle.pilot]
    if pilot and not sources:
        sources = earlier
    return sources[0].key if sources else secrets.token_hex(KEY_BYTES)


def _places(folder: Path, conditions: list[Condition], people: int | None, pilot: bool, seed: int) -> list[Condition]:
    if people is None:
        if pilot:
            return conditions
        raise InputError(f"Say how many people you will recruit, as in {argument('people', 60)}.")
    if not 1 <= people <= MOST_PLACES:
        raise InputError(f"{argument('people')} must be from 1 to {MOST_PLACES:,}. For more, publish again later.")
    survey_collected(folder)  # This brings in those who have finished, so that they are counted.
    return order_places(folder, conditions, people, seed)


def _with_online_wording(condition: Condition) -> Condition:
    """Replace the lab's last pages. One that the study has reworded stays, unless it also has an online version."""
    settings = condition.settings
    online = settings.online.text
    changes = {}
    for key in _LAB_WORDING:
        is_default = getattr(settings.text, key) == defaults()["text"][key]
        has_online_version = getattr(online, key) != getattr(OnlineWording(), key)
        if is_default or has_online_version:
            changes[key] = getattr(online, key)
    return replace(condition, settings=settings.model_copy(update={"text": settings.text.model_copy(update=changes)}))


def _check_consent(conditions: Sequence[Condition], where: str) -> None:
    placeholder = defaults()["text"]["consent"].split()
    if any(condition.settings.text.consent.split() == placeholder for condition in conditions):
        raise InputError(
            f"{where} still has the example's consent page. Put the wording that your ethics committee approved in "
            "text.consent. To try the study as it is, use `ibre serve --pilot`."
        )


def _notes(study: StudySettings, conditions: Sequence[Condition], pilot: bool) -> tuple[str, ...]:
    notes = []
    for condition in conditions:
        settings = condition.settings
        if settings.lab.markers:
            notes.append(f"Event markers do not run online, so {settings.lab.markers} will not be called.")
        if not settings.text.consent.strip():
            notes.append("The study has no consent page, so take consent before you give people the link.")
        for key in ("consent", "debrief", *_LAB_WORDING):
            if not pilot and _EXPERIMENTER.search(getattr(settings.text, key)):
                notes.append(f"text.{key} sends people to the experimenter, but online there is none at hand.")
    for key, who in _EXITS.items():
        if not pilot and not getattr(study.online, key):
            notes.append(f"{STUDY_FILE} has no online.{key}, so people who {who} get no link back.")
    notes += _translation_notes(study)
    return tuple(dict.fromkeys(notes))


def _translation_notes(study: StudySettings) -> list[str]:
    """No picture in a preview shows the wording of [online.text], so a translator can easily miss it."""
    notes = []
    is_english = study.online.language.lower().partition("-")[0] == "en"
    if is_english and is_right_to_left(study):
        notes.append(
            "The study runs from right to left, but online.language is still English. Set it, and translate "
            "[online.text] too."
        )
    english = OnlineWording()
    untranslated = [key for key, text in study.online.text if text == getattr(english, key) and key not in _LAB_WORDING]
    if untranslated and not is_english:
        notes.append(f"These keys of [online.text] are still in English: {first_few(untranslated)}.")
    return notes


def _source_digest(task: str, places: Sequence[Condition], plan: AnalysisPlan) -> str:
    """Make a digest that changes whenever a bundle's content should, apart from its random draws."""
    parts = [task, plan.model_dump_json(), json.dumps(software()), *(condition.label for condition in places)]
    parts += map(short_digest, player_files().values())
    return short_digest("\n".join(parts).encode())


def _planned_record(folder: Path, condition: Condition, place: int, kind: Kind) -> Record:
    secret = secrets.randbits(SECRET_BITS)
    run = plan_run(condition.settings, condition.design, f"place-{place}", secret=secret, folder=folder)
    run = run.model_copy(update={"condition": condition.name})
    return Record(format=FORMAT, kind=kind, run=run, designs=(condition.design,))


def _compiled_files(
    folder: Path, places: Sequence[Condition], records: Sequence[Record], stage: StageSize
) -> dict[str, bytes]:
    """Make each place's script, and the images that they share."""
    images = ImageFiles()
    makers = {condition: LayerMaker(condition, stage, images, folder) for condition in dict.fromkeys(places)}
    files = {}
    for place, (condition, record) in enumerate(zip(places, records, strict=True), 1):
        timeline = timeline_of(record.session, condition.design)
        files[f"places/{place}.json"] = _as_json(compile_script(timeline, condition.settings, makers[condition]))
    return files | {f"images/{name}": content for name, content in images.files.items()}


def _as_json(data: Data) -> bytes:
    return json.dumps(data, separators=(",", ":"), allow_nan=False).encode()
