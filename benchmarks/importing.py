"""Measure the time and peak memory of importing 5,000 raw files, and of refusing a bad row in the last. For Linux.

uv run python benchmarks/importing.py
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from ibre.models import simulate

PEOPLE = 5000
SIMULATED_PEOPLE = 100
"""Their sessions are used again and again, with new response times."""
MAPPING = Path(__file__).parents[1] / "docs" / "examples" / "jspsych.toml"
CODES = {"I": "A", "PC": "B", "PR": "C", "C": "common", "R": "rare"}


def jspsych_rows(session: pd.DataFrame, number: int) -> list[dict]:
    """Log a session as jsPsych does: a page of instructions, then a fixation row and a choice row for each trial."""
    rows = [{"trial_type": "instructions", "rt": 5200, "stimulus": "<p>Welcome,\nand please read this.</p>"}]
    times = np.random.default_rng(number).lognormal(mean=7, sigma=0.4, size=len(session)).round(1)
    for trial, rt in zip(session.itertuples(), times.tolist(), strict=True):
        item = "".join(CODES[cue] for cue in trial.item.split("+"))
        shown = {"phase": trial.phase, "item": item, "stimulus": f'<p class="symptoms">{item}</p>'}
        rows.append({"trial_type": "html-keyboard-response", "rt": None, "stimulus": "+"})
        rows.append({"trial_type": "html-button-response", "rt": rt, "choice": CODES[trial.response], **shown})
    for index, row in enumerate(rows):
        row |= {"id": f"p{number}", "trial_index": index, "time_elapsed": index * 997 + number}
    return rows


def write_files(folder: Path, people: int = PEOPLE) -> None:
    """Write each person's file twice, in the folders csv and json."""
    trials = simulate("ibre-basic", "adit", SIMULATED_PEOPLE, population="defaults")
    sessions = [session for _, session in trials.groupby("participant")]
    (folder / "csv").mkdir()
    (folder / "json").mkdir()
    for number in range(people):
        rows = jspsych_rows(sessions[number % SIMULATED_PEOPLE], number)
        (folder / "json" / f"p{number}.json").write_text(json.dumps(rows), "utf-8")
        with (folder / "csv" / f"p{number}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[-1]), quoting=csv.QUOTE_ALL)
            writer.writeheader()
            writer.writerows(rows)


def measure(folder: Path, *arguments: str) -> None:
    """Run `ibre import`, and print its time, its peak memory and the first line of its output."""
    began = time.perf_counter()
    command = [Path(sys.executable).with_name("ibre"), "import", *arguments]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    first_line = process.stdout.read().splitlines()[0]
    _, _, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    cpu_seconds = usage.ru_utime + usage.ru_stime
    print(f"{seconds:5.1f} s ({cpu_seconds:.1f} s of CPU) {usage.ru_maxrss / 1024:5.0f} MB  {first_line}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder)
        for form in ("csv", "json"):
            measure(folder, form, "--mapping", str(MAPPING), "--out", f"study-{form}")
            assert (folder / f"study-{form}").exists()
        measure(folder, "csv", "--draft")
        last = max((folder / "csv").iterdir())
        last.write_text(last.read_text("utf-8").replace('"common"', '"comon"', 1), "utf-8")
        measure(folder, "csv", "--mapping", str(MAPPING), "--out", "refused")
        assert not (folder / "refused").exists()


if __name__ == "__main__":
    main()
