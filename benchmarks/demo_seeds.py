"""Run the demo with ten seeds, and print how each report opens.

uv run python benchmarks/demo_seeds.py
"""

import tempfile
from pathlib import Path

from ibre.analysis.demo import demo

SEEDS = range(10)


def main() -> None:
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            report = demo(Path(folder) / "demo", seed)
        print(f"Seed {seed}", *report.headline, *report.cautions, sep="\n  ", flush=True)


if __name__ == "__main__":
    main()
