"""Population fits of other labs' data, imported as docs/fitting.md describes.

uv run python benchmarks/real_data.py held-out STUDY  held-out deviance of population and pooled fits
uv run python benchmarks/real_data.py scaling STUDY   the time for its people, and for ten copies of them
uv run python benchmarks/real_data.py table FOLDER... the manual's table, from folders that `ibre fit` wrote
"""

import argparse
import time
from pathlib import Path

import pandas as pd
from ibre.analysis import Runner, fit, load
from ibre.analysis.fitting.fit_setup import estimator_for
from ibre.analysis.fitting.likelihood import Target
from ibre.analysis.fitting.ranking import BEHIND, BEST, rank
from ibre.analysis.fitting.resampling import held_out_scores
from ibre.experiment import load_data
from ibre.models import get_model


def held_out(study: str, names: list[str], folds: int, runner: Runner) -> None:
    models = [get_model(name) for name in names]
    targets = [Target(sample) for sample in load_data(study).samples]
    scores = {
        f"{label}, {likelihood}": score
        for likelihood in ("population", "all-trials")
        for label, score in held_out_scores(models, targets, estimator_for(likelihood), folds, 0, runner).items()
    }
    print(rank(scores).round(3).to_string(index=False))


def scaling(study: str, names: list[str]) -> None:
    """The whole of `fit`, in processor time."""
    trials = load_data(study).trials
    for copies in (1, 10):
        parts = [trials.assign(participant=trials["participant"] + f"-{copy}") for copy in range(copies)]
        data = load(pd.concat(parts, ignore_index=True))
        start = time.process_time()
        fit(data, names, runner=Runner(workers=1))
        print(f"{sum(map(len, data.samples))} people: {time.process_time() - start:.1f} s")


def table(folders: list[str]) -> None:
    columns = {}
    totals = []
    for folder in map(Path, folders):
        ranking = pd.read_csv(folder / "ranking.csv").set_index("model")
        cells = {}
        for model, row in ranking.to_dict("index").items():
            cell = f"{row['behind_best']:.1f} ({row['ci_low']:.1f} to {row['ci_high']:.1f})".replace("-", "−")
            if row["verdict"] == BEST:
                cell = "**first**"
            elif row["verdict"] != BEHIND:
                cell = f"**{cell}**"
            cells[model] = cell
        columns[folder.name] = cells
        totals.append(f"{ranking['score'].min():.1f}")
    for model, cells in pd.DataFrame(columns).iterrows():
        print(f"| `{model}` | {' | '.join(cells)} |")
    print(f"| AIC of the first | {' | '.join(totals)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["held-out", "scaling", "table"])
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--model", nargs="+", default=["novelty", "exit"])
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    if given.what == "held-out":
        held_out(given.folders[0], given.model, given.folds, Runner(given.workers))
    elif given.what == "scaling":
        scaling(given.folders[0], given.model)
    else:
        table(given.folders)


if __name__ == "__main__":
    main()
