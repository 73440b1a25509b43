"""Measure the time and peak memory of whole commands, and the gain from a second worker. It needs Linux.

uv run python benchmarks/commands.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from ibre.experiment import init_study, load_design
from ibre.experiment.study.runs.log import RunLog
from ibre.experiment.study.runs.records import Record
from ibre.experiment.study.settings.study_file import read_settings
from ibre.experiment.task.session import Scripted, run_session
from ibre.models import get_model
from ibre.models.core.stand_in import model_boxes

DESIGN = "kalish2001-exp3"
REAL_RUNS = 10
"""How many sessions of a study are really run. The rest are copies of these."""


def measure(command: str, folder: Path) -> float:
    """Run a command in a process of its own, print its time and peak memory, and return the seconds."""
    arguments = [Path(sys.executable).with_name("ibre"), *command.split()]
    began = time.perf_counter()
    process = subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    if status != 0:
        sys.exit(f"This command failed: ibre {command}")
    megabytes = usage.ru_maxrss / 1024
    print(f"{seconds:6.1f} s {megabytes:6.0f} MB  ibre {command}", flush=True)
    return seconds


def study_of_runs(folder: Path, people: int) -> None:
    """Make a study with a file for each person, as a lab has."""
    settings = read_settings(init_study(folder, [DESIGN], seed=0))
    originals = []
    for number in range(REAL_RUNS):
        with RunLog.start(folder, settings, [load_design(DESIGN)], f"p{number}") as log:
            run_session(log, Scripted(model_boxes(get_model("corner"), log)))
        originals.append((log.record, pd.read_csv(log.path.with_suffix(".csv"))))
    for number in range(REAL_RUNS, people):
        record, trials = originals[number % REAL_RUNS]
        copy_run(record, trials, number, folder)


def copy_run(record: Record, trials: pd.DataFrame, number: int, folder: Path) -> None:
    """Store a run again with a new ID, seed and times. Repeated times would take less memory than real ones."""
    participant = f"p{number}"
    path = folder / "data" / f"{participant}.json"
    record = record.with_run(participant=participant, seed=number)
    path.write_text(record.model_dump_json(indent=1), "utf-8")

    rt_ms = np.random.default_rng(number).lognormal(mean=7, sigma=0.4, size=len(trials)).round(1)
    elapsed_ms = rt_ms.cumsum()
    began = pd.Timestamp("2026-01-01") + pd.Timedelta(hours=3 * number)
    trials = trials.assign(
        participant=participant,
        rt_ms=rt_ms,
        onset_s=(elapsed_ms / 1000).round(4),
        onset_utc=began + pd.to_timedelta(elapsed_ms.round(), "ms"),
    )
    trials.to_csv(path.with_suffix(".csv"), index=False, encoding="utf-8-sig")


def compare_workers(command: str, folder: Path) -> None:
    """Print how much faster a command is with two workers than with one."""
    name = command.split()[0]
    with_one = measure(f"{command} --workers 1 --out {name}1", folder)
    with_two = measure(f"{command} --workers 2 --out {name}2", folder)
    print(f"Two workers are {with_one / with_two:.2f} times as fast as one on {name}.")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for people in (500, 5000, 10_000):
            measure(f"simulate --design {DESIGN} --model corner --participants {people} --out table{people}", folder)
        for people in (500, 5000):
            study_of_runs(folder / f"runs{people}", people)
            for kind in ("table", "runs"):
                measure(f"analyse {kind}{people} --out {kind}{people}-report", folder)
        compare_workers("power", folder)
        compare_workers("recover --likelihood table --datasets 8", folder)


if __name__ == "__main__":
    main()
