"""Measure an online study with simulated participants: a crowd, dropout, the download, and collecting. For Linux.

uv run python benchmarks/online.py [crowd] [balance] [download] [collect]

The participants use the player's own journal, transport and board, in Node. The server listens on loopback.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
from ibre.experiment import KALISH, collect, init_study, load_data, load_design, publish, serve
from ibre.experiment.task.online.journal_files import served_files
from online_participants import as_events, as_lines, bare_bundle, browser_job, start_browsers, take_part

PEOPLE = 300
PACE_MS = 2000
PROMPT_MS = 500
DROPOUT = (0.1, 0.3, 0.5)
"""The chance of leaving each of three conditions. About a third of all who are recruited then leave."""
STUDIES = 200


def result_of(job: dict) -> dict:
    return json.loads(start_browsers(job).communicate()[0])


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    user_ticks, system_ticks = map(int, fields[11:13])
    return (user_ticks + system_ticks) / os.sysconf("SC_CLK_TCK")


def crowd(folder: Path) -> None:
    """Everyone opens the link at the same moment, on a server that runs as `ibre serve` does."""
    study = init_study(folder, load_design("ibre-basic").with_blocks(2).changed(name="short"), seed=1)
    bundle = bare_bundle(study, PEOPLE)
    command = [sys.executable, "-c", "from ibre.cli import main; main()", "serve", study, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(match[0] for line in server.stdout if (match := re.search(r"http://[\d.:]+/", line)))
            job = browser_job(bundle, url, task="crowd", people=PEOPLE, pace_ms=PACE_MS)
            cpu_before_s = cpu_seconds(server.pid)
            result = result_of(job)
            cpu_s = cpu_seconds(server.pid) - cpu_before_s
            peak_kb = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1])
        finally:
            server.kill()  # It has no chance to tidy up, so only what it had written counts.
    waits = np.array(result["waits_ms"])
    given = sum(len(job["answers"][place - 1]) for place in result["places"])
    stored = sum(file.read_bytes().count(b'"step"') for file in served_files(study))
    print(f"{PEOPLE} participants at once, each answering every {PACE_MS / 1000:g} s on average:")
    print(f"  {given:,} answers given, {len(waits):,} confirmed, {stored:,} stored")
    print(f"  {len(load_data(study).participants)} finished runs, on {len(set(result['places']))} different places")
    print(f"  {np.mean(waits <= PROMPT_MS):.2%} confirmed within {PROMPT_MS} ms")
    print(
        f"  median {np.median(waits):.0f} ms, 99th centile {np.percentile(waits, 99):.0f} ms, most {waits.max():.0f} ms"
    )
    print(
        f"  the server took {1000 * cpu_s / given:.1f} ms of CPU for each answer, and {peak_kb / 1000:.0f} MB at most"
    )
    print(f"  the computer's load was {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores")


def balance(folder: Path) -> None:
    """Recruit until every place could have a finisher, with unequal dropout, by the board and by a counter."""
    conditions = bare_bundle(init_study(folder, KALISH, seed=1), PEOPLE).conditions
    chance = dict(zip(sorted(set(conditions)), DROPOUT, strict=True))
    results = result_of({"task": "balance", "dropout": [chance[name] for name in conditions], "studies": STUDIES})
    print(f"Largest minus smallest condition, in {STUDIES} studies of {PEOPLE} finishers with dropout of {DROPOUT}:")
    for method, studies in results.items():
        sizes = [Counter(conditions[place - 1] for place in study["finishers"]).values() for study in studies]
        spreads = np.array([max(size) - min(size) for size in sizes])
        left = 1 - PEOPLE / np.mean([study["recruited"] for study in studies])
        print(
            f"  {method}: mean {spreads.mean():.1f}, most {spreads.max()}, "
            f"within 2 in {np.mean(spreads <= 2):.1%} of studies; {left:.0%} dropped out"
        )


def download(folder: Path) -> None:
    """Fetch the player, one script and every image of a study with one place, compressed as a browser gets them."""
    print("A participant's download:")
    for design in ("kalish2001-exp2", "kruschke1996-exp4", "medin1988", "allergist-blocking"):
        study = init_study(folder / design, design, seed=1)
        bundle = publish(study, pilot=True).bundle
        size = 0
        with serve(study, pilot=True, port=0) as server:
            connection = HTTPConnection("127.0.0.1", server.port)
            for name in bundle.files:
                connection.request("GET", f"/{bundle.name}/{name}", headers={"Accept-Encoding": "gzip"})
                size += len(connection.getresponse().read())
            connection.close()
        print(f"  {design}: {size / 1000:.0f} kB in {len(bundle.files)} files")


def collecting(folder: Path) -> None:
    """Collect a whole study, and then do it again when there is nothing new."""
    study = init_study(folder, "kalish2001-exp2", seed=1)
    bundle = bare_bundle(study, PEOPLE)
    journals = study / "online" / "journals" / bundle.name
    journals.mkdir(parents=True)
    for place in range(1, PEOPLE + 1):
        events = as_events(bundle, place, f"person-{place}", take_part(bundle, place, seed=place)[0])
        (journals / f"{events[0]['run']}.jsonl").write_bytes(as_lines(events))
    print(f"{PEOPLE} people of kalish2001-exp2, in CPU time:")
    for name, work in (("collecting", collect), ("collecting again", collect), ("loading the data", load_data)):
        start = time.process_time()
        work(study)
        print(f"  {name}: {time.process_time() - start:.1f} s")


MEASURES = {"crowd": crowd, "balance": balance, "download": download, "collect": collecting}

if __name__ == "__main__":
    for name in sys.argv[1:] or MEASURES:
        with tempfile.TemporaryDirectory() as folder:
            MEASURES[name](Path(folder))
