"""Time and peak memory of whole commands, and the gain from a second worker. For Linux.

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
from ibre.experiment.study.settings.study_file import read_settings
from ibre.experiment.task.session import Scripted, run_session
from ibre.models import get_model
from ibre.models.core.stand_in import model_boxes

DESIGN = "kalish2001-exp3"


def measure(command: str, folder: Path) -> float:
    began = time.perf_counter()
    arguments = [Path(sys.executable).with_name("ibre"), *command.split()]
    process = subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    took = time.perf_counter() - began
    assert status == 0, command
    print(f"{took:6.1f} s {usage.ru_maxrss / 1024:6.0f} MB  ibre {command}", flush=True)
    return took


def study_of_runs(folder: Path, people: int) -> None:
    """A file for each person, as a lab has. Ten real runs are copied with new IDs, seeds and times."""
    settings, logs = read_settings(init_study(folder, [DESIGN], seed=0)), []
    for number in range(10):
        with RunLog.start(folder, settings, [load_design(DESIGN)], f"p{number}") as log:
            run_session(log, Scripted(model_boxes(get_model("corner"), log)))
        logs.append(log)
    tables = [pd.read_csv(log.path.with_suffix(".csv")) for log in logs]
    for number in range(10, people):
        log, path = logs[number % 10], folder / "data" / f"p{number}.json"
        path.write_text(log.record.with_run(participant=f"p{number}", seed=number).model_dump_json(indent=1), "utf-8")
        times = np.random.default_rng(number).lognormal(7, 0.4, log.done).round(1)
        onsets = pd.Timestamp("2026-01-01") + pd.to_timedelta(number * 10**7 + times.cumsum().round(), "ms")
        own = {"rt_ms": times, "onset_s": (times.cumsum() / 1000).round(4), "onset_utc": onsets}
        trials = tables[number % 10].assign(participant=f"p{number}", **own)
        trials.to_csv(path.with_suffix(".csv"), index=False, encoding="utf-8-sig")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for people in (500, 5000, 10_000):
            measure(f"simulate --design {DESIGN} --model corner --participants {people} --out table{people}", folder)
        for people in (500, 5000):
            study_of_runs(folder / f"runs{people}", people)
            for kind in ("table", "runs"):
                measure(f"analyse {kind}{people} --out {kind}{people}-report", folder)
        one, two = (measure(f"power --workers {workers} --out power{workers}", folder) for workers in (1, 2))
        print(f"Two workers are {one / two:.2f} times as fast as one on power.")
        one, two = (
            measure(f"recover --datasets 8 --workers {workers} --out recover{workers}", folder) for workers in (1, 2)
        )
        print(f"Two workers are {one / two:.2f} times as fast as one on recover.")


if __name__ == "__main__":
    main()
