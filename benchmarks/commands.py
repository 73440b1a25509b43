"""Time every command on a small and a large input, and print a table. It needs Linux and an idle machine.

uv run python benchmarks/commands.py [--beside ENVIRONMENT] [--dome FILE] [--only WORD...]

With --beside, each command also runs in that virtual environment, which holds an earlier release. With --dome, the
large fit is to the trials of Dome and Wills (2025).
"""

import argparse
import json
import math
import os
import re
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import importing
import pandas as pd

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
FEW_RUNS = 10
MANY_RUNS = 1000
REPEATS = 3
QUICK_S = 3
"""A command that takes less than this is run several times, and its least time is given."""
BARS = "--design kalish2001-exp3 --model corner"

ONE_PREDICTION = """
import timeit
from ibre.experiment import schedule
from ibre.models import get_model

model = get_model("exit")
tables = iter([schedule("kruschke1996-exp1", seed=seed) for seed in range(200)])
print(min(timeit.repeat(lambda: model.predict(next(tables)), number=40, repeat=5)) / 40)
"""


@dataclass(frozen=True)
class Case:
    """A command to time. It is `new` if an earlier release cannot run it, or does other work for it."""

    size: str
    command: str
    new: bool = False


def study_cases(runs: int) -> list[Case]:
    """In a command, OUT stands for a new folder, and PERSON for someone who has not yet been named."""
    size = f"{runs:,} runs"
    return [
        Case(size, f"status runs{runs}"),
        Case(size, f"analyse runs{runs} --out OUT"),
        Case(size, f"export runs{runs} --out OUT"),
        Case(size, f"merge runs{runs} --out OUT"),
        Case(size, f"rename runs{runs} PERSON new-PERSON"),
        Case(size, f"withdraw runs{runs} PERSON"),
    ]


CASES = [
    Case("", "--help"),
    Case("", "designs"),
    Case("", "models"),
    Case("", "init OUT"),
    Case("Kalish's three designs", "preview study --out OUT"),
    *study_cases(FEW_RUNS),
    *study_cases(MANY_RUNS),
    Case("30 people", f"simulate {BARS} --participants 30 --out OUT"),
    Case("5,000 people", f"simulate {BARS} --participants 5000 --out OUT"),
    Case("5,000 people in one table", "analyse table5000 --out OUT"),
    Case("20 files", "import raw20/csv --mapping jspsych.toml --out OUT"),
    Case("2,000 files", "import raw2000/csv --mapping jspsych.toml --out OUT"),
    Case("a published table, quickly", "fit published:kalish2001 --model novelty --quick --out OUT"),
    Case("EXIT and novelty, 354 people", "fit dome --model exit novelty --out OUT"),
    Case("30 people", "predict table30 --model corner --out OUT.csv"),
    Case("5,000 people", "predict table5000 --model corner --out OUT.csv"),
    Case("a design", "predict --design ibre-basic --out OUT", new=True),
    Case("a design", "trace --design ibre-basic --model exit --out OUT", new=True),
    Case("100 people", "trace table5000 --first 100 --model corner --population defaults --out OUT", new=True),
    Case("100 studies of 20", f"power {BARS} --participants 20 --studies 100 --out OUT"),
    Case("its defaults", "power --out OUT"),
    Case("2 studies of 10", f"recover {BARS} --likelihood table --participants 10 --datasets 2 --out OUT"),
    Case("8 studies of Kalish's designs", "recover --likelihood table --datasets 8 --out OUT"),
    Case("test items", f"discriminate {BARS} corner-no-shift --draws 6 --rounds 2 --datasets 5 --out OUT"),
    Case("its defaults", "discriminate --model exit adit --against novelty --out OUT", new=True),
    Case("one model, quickly", "findings --model adit --quick --out OUT"),
    Case("every model", "findings --out OUT", new=True),
    Case("", "reproduce --out OUT", new=True),
    Case("", "demo OUT", new=True),
]


class Release:
    """An installed ibre, with a folder of inputs that it has made itself."""

    def __init__(self, environment: Path, folder: Path, dome: Path | None) -> None:
        self.programs = environment / "bin"
        self.folder = folder
        self.outputs = 0
        self.people_named: Counter[str] = Counter()
        self.run("init study")
        self.run("demo demo")
        for runs in (FEW_RUNS, MANY_RUNS):
            copy_runs(folder / "demo", folder / f"runs{runs}", runs)
        for people in (30, 5000):
            self.run(f"simulate {BARS} --participants {people} --out table{people}")
        if dome:
            self.run(f"import {dome.resolve()} --mapping dome2025.toml --out dome")

    def run(self, command: str) -> tuple[float, float]:
        """Run a command in a process of its own. Give its seconds, and its largest process's peak memory in GB."""
        self.outputs += 1
        arguments = [self.programs / "ibre", *shlex.split(command.replace("OUT", f"out{self.outputs}"))]
        began = time.perf_counter()
        process = subprocess.Popen(arguments, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            print(f"This command failed in {self.programs}: ibre {command}", flush=True)
            return math.nan, math.nan
        return time.perf_counter() - began, usage.ru_maxrss / 2**20

    def time(self, command: str) -> tuple[float, float]:
        results = []
        for _ in range(REPEATS):
            results.append(self.run(self._naming_someone(command)))
            if results[0][0] > QUICK_S:
                break
        return min(results)

    def _naming_someone(self, command: str) -> str:
        if "PERSON" not in command:
            return command
        study = command.split()[1]
        self.people_named[study] += 1
        return command.replace("PERSON", f"p{self.people_named[study]}")

    def time_one_prediction(self) -> float:
        return float(subprocess.check_output([self.programs / "python", "-c", ONE_PREDICTION], cwd=self.folder))


def copy_runs(demo: Path, study: Path, runs: int) -> None:
    """Make a study with a file for each person, as a lab has, by storing the demo's runs under new IDs and seeds."""
    (study / "data").mkdir(parents=True)
    shutil.copy(demo / "study.toml", study)
    originals = sorted((demo / "data").glob("sim*.json"))
    for number in range(runs):
        original = originals[number % len(originals)]
        participant = f"p{number}"
        record = json.loads(original.read_text("utf-8"))
        record["run"] |= {"participant": participant, "seed": number}
        (study / "data" / f"{participant}.json").write_text(json.dumps(record, indent=1), "utf-8")

        trials = pd.read_csv(original.with_suffix(".csv"), dtype=str, keep_default_na=False)
        began = pd.Timestamp("2026-01-01") + pd.Timedelta(hours=3 * number)
        onsets = began + pd.to_timedelta(3 * trials.index, "s")
        trials = trials.assign(participant=participant, onset_utc=onsets)
        trials.to_csv(study / "data" / f"{participant}.csv", index=False, encoding="utf-8-sig")


def folder_with_raw_files(folder: Path) -> Path:
    for people in (20, 2000):
        (folder / f"raw{people}").mkdir(parents=True)
        importing.write_files(folder / f"raw{people}", people)
    for name in ("jspsych.toml", "dome2025.toml"):
        mapping = (EXAMPLES / name).read_text("utf-8")
        (folder / name).write_text(re.sub(r"format = \d", "format = 2", mapping), "utf-8")  # which both releases read
    return folder


def print_row(name: str, size: str, seconds: float, memory: str, earlier_seconds: float | None) -> None:
    duration = f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    ratio = f"{earlier_seconds / seconds:.1f}" if earlier_seconds else ""
    print(f"| `{name}` | {size} | {duration} | {memory} | {ratio} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--dome", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], help="time only the commands that hold one of these words")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or a checkout would compile its source anew for every command
    cases = [case for case in CASES if any(word in case.command for word in options.only)]
    if not options.dome:
        cases = [case for case in cases if "dome" not in case.command]

    with tempfile.TemporaryDirectory() as name:
        folder = folder_with_raw_files(Path(name) / "now")
        earlier = None
        if options.beside:
            earlier = Release(options.beside.resolve(), shutil.copytree(folder, Path(name) / "earlier"), options.dome)
        now = Release(Path(sys.prefix), folder, options.dome)

        print("| Command | Input | Time | Peak memory | Speed-up |\n|---|---|---|---|---|")
        before = earlier.time_one_prediction() if earlier else None
        print_row("model.predict", "one person, in Python", now.time_one_prediction(), "", before)
        for case in cases:
            seconds, gigabytes = now.time(case.command)
            before = earlier.time(case.command)[0] if earlier and not case.new else None
            # A new process starts as a copy of this one, so a peak that is no higher than ours says nothing.
            own_gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
            memory = f"{gigabytes:.1f} GB" if round(gigabytes, 1) > round(own_gigabytes, 1) else ""
            print_row(case.command.split()[0], case.size, seconds, memory, before)


if __name__ == "__main__":
    main()
