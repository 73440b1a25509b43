"""The checks behind the figures in docs/deciding.md and docs/error-or-novelty.md.

uv run python benchmarks/deciding.py seeds
    makes the default search with three seeds, and prints each one's score, processor time and design
"""

import argparse
import time
from pathlib import Path

from ibre.analysis import Runner, discriminate, write_report
from ibre.analysis.report.design_table import design_table

ERROR = ("exit", "adit")
NOVELTY = ("novelty",)


def search(seeds: list[int], out: Path) -> None:
    """Search in this one process, so that its processor time can be measured."""
    for seed in seeds:
        start = time.process_time()
        result = discriminate(models=ERROR, against=NOVELTY, seed=seed, runner=Runner(workers=1))
        seconds = time.process_time() - start
        print(f"Seed {seed}: score {result.score:.3f}, worst d {result.worst_d:.2f}, {seconds:.0f} s")
        print(design_table(result.best_attempt).to_string(index=False), flush=True)
        write_report(out / f"seed{seed}", result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["seeds"])
    parser.add_argument("--seed", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--out", type=Path, default=Path("deciding-checks"))
    given = parser.parse_args()
    search(given.seed, given.out)


if __name__ == "__main__":
    main()
