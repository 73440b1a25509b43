import os
import random
import secrets
import shutil
import tomllib
from pathlib import Path

import pytest
import tomlkit
from desktop import Desktop
from hypothesis import settings
from ibre.cli import main
from ibre.experiment import KALISH, derive_seed, init_study, load_designs
from ibre.experiment.study.runs.log import RunLog
from ibre.experiment.study.settings.layers import layered
from ibre.experiment.study.settings.study_file import default_settings, read_settings
from ibre.experiment.task.session import Scripted, run_session
from ibre.models import get_model
from ibre.models.core.stand_in import model_boxes

ROOT = Path(__file__).parents[1]
settings.register_profile("quick", max_examples=20, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
SEEDED = random.Random()


def pytest_sessionstart():
    """Draw runs' secrets, studies' seeds and publications' names from a seeded stream, so that a failure repeats."""
    secrets.randbits = SEEDED.getrandbits
    secrets.randbelow = SEEDED.randrange
    secrets.token_bytes = lambda count=None: SEEDED.randbytes(count or secrets.DEFAULT_ENTROPY)


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(fixturedef):
    SEEDED.seed(f"{fixturedef.baseid} {fixturedef.argname}")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item):
    SEEDED.seed(item.nodeid)


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs ../shared/data: other people's data, which this project may not pass on")
    return folder


@pytest.fixture
def no_syncs(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)


@pytest.fixture
def ibre(capsys):
    """Runs a command in this process and returns its output, or with `fails` its one message."""

    def run(*arguments, fails=False):
        with pytest.raises(SystemExit) as ended:
            main([str(each) for each in arguments])
        output = capsys.readouterr()
        assert bool(ended.value.code) == fails, (ended.value.code, output)
        return f"{ended.value.code}" if fails else output.out

    return run


@pytest.fixture
def desktop(tmp_path):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the window tests need Xvfb and xdotool")
    with Desktop(tmp_path / "home") as opened:
        yield opened


def make_study(folder, designs=KALISH, **keys):
    """A study with some keys of its study.toml rewritten."""
    init_study(folder, designs, seed=1)
    edit_study(folder, **keys)
    return folder


def edit_study(folder, **keys):
    """Set keys, each in whichever sections have it. A table, such as ``timing={...}``, is laid over its section."""
    own, sections = tomllib.loads((folder / "study.toml").read_text("utf-8")), default_settings().model_dump()
    for key, value in keys.items():
        change = tomllib.loads(f"{key} = {value}") if isinstance(value, str) else {key: value}
        homes = [name for name, section in sections.items() if isinstance(section, dict) and key in section]
        assert homes or key in (*sections, "conditions"), key
        own = layered(own, change if key in sections or not homes else dict.fromkeys(homes, change))
    (folder / "study.toml").write_text(tomlkit.dumps(own), "utf-8")


def start_run(folder, participant, kind="person"):
    study = read_settings(folder)
    return RunLog.start(
        folder,
        study,
        load_designs(study.designs, folder),
        participant,
        kind,
        secret=derive_seed(study.seed, participant.casefold()),
    )


def complete_run(folder, participant, kind="person"):
    with start_run(folder, participant, kind) as log:
        run_session(log, Scripted(model_boxes(get_model("corner"), log)))
    return log
