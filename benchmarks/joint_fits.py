"""Fit the built-in models to all the published tables together, and store the fits that `ibre findings` uses.

uv run python benchmarks/joint_fits.py                 every model
uv run python benchmarks/joint_fits.py exit novelty    only these; the others stay as they are
"""

import argparse
from collections.abc import Mapping
from typing import Any

import tomlkit
from ibre.analysis import Runner
from ibre.analysis.papers.joint_fit import STORED_FITS, fit_jointly
from ibre.experiment.files import read_toml, write_whole
from ibre.models import get_model, model_names

HEADER = "# Each model's fit to all the published tables together. Written by benchmarks/joint_fits.py.\n\n"


def file_text(fits: Mapping[str, Any]) -> str:
    """Write the fits as TOML, in the order of the built-in models. A fit of any other model is left out."""
    in_order = {name: fits[name] for name in model_names() if name in fits}
    return HEADER + tomlkit.dumps(in_order)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", default=model_names())
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()

    models = [get_model(name) for name in given.models]
    new_fits = fit_jointly(models, given.seed, quick=False, runner=Runner(given.workers))
    stored = read_toml(STORED_FITS)
    for name, fit in new_fits.items():
        line = f"{name}: G2 {fit.g2:.1f}; the other search ended {fit.disagreement:.1f} higher"
        if name in stored:
            line += f"; {stored[name]['g2']:.1f} was stored"
        print(line)
        stored[name] = {"g2": round(fit.g2, 2), "parameters": dict(fit.parameters)}
    write_whole(STORED_FITS, file_text(stored))


if __name__ == "__main__":
    main()
