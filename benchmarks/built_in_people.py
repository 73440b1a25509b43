"""Make the built-in people again, from the studies that `ibre import` makes with the mappings in docs/examples.

uv run python benchmarks/built_in_people.py fit FITS --dome2025 STUDY --kruschke2009 STUDY
    fits every model to each study and to both, and keeps each fit in the folder FITS. It goes on where it stopped.
uv run python benchmarks/built_in_people.py store FITS
    stores those fits in models/populations.toml, with their errors on the printed tables
uv run python benchmarks/built_in_people.py rank FITS
    ranks the models, with one population for both studies
uv run python benchmarks/built_in_people.py table
    prints the manual's table of what the stored people predict
"""

import argparse
import json
import time
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomlkit
from ibre.analysis import Runner
from ibre.analysis.behaviour.scores import Scores
from ibre.analysis.fitting.population.assessment import Assessment
from ibre.analysis.fitting.population.em import QUICK, THOROUGH
from ibre.analysis.fitting.population.population_fits import fit_populations
from ibre.analysis.fitting.ranking import ModelScore, rank
from ibre.analysis.papers.joint_fit import targets_for
from ibre.analysis.planning.simulated_people import draw_participants
from ibre.analysis.published.printed_results import ALL, load_published
from ibre.experiment import Design, Sample, load_data, load_design
from ibre.experiment.files import read_toml, write_whole
from ibre.models import get_model, model_names
from ibre.models.core.built_in_people import REFERENCE, STORED_PEOPLE, printed_table_errors
from ibre.models.core.choosing_people import DEFAULTS, choose_people
from ibre.models.core.normal import ProbitNormal
from ibre.models.core.population import Population
from ibre.models.core.population_file import entry_for
from ibre.models.core.sampling_error import SamplingError
from ibre.models.core.simulation import GivenParameters, SimulatedPeople

FITTED_TO = {"reference": ("dome2025", "kruschke2009"), "dome2025": ("dome2025",), "kruschke2009": ("kruschke2009",)}
CITATIONS = {"dome2025": "Dome and Wills (2025)", "kruschke2009": "Kruschke (2009)"}
DESIGNS = {"dome2025": "ibre-basic", "kruschke2009": "kruschke2009-highlighting"}
CONFLICT_ITEMS = {"ibre-basic": "PC+PR", "kruschke2009-highlighting": "PE+PL"}
PEOPLE_PER_TABLE = 2000
PEOPLE_PER_DESIGN = 2000
STORED_DECIMALS = 6
RMSE_DECIMALS = 4
HEADER = """\
# The built-in people, and each model's error on the printed tables. Written by benchmarks/built_in_people.py.
# These are our fits to the data of Dome and Wills (2025) and of Kruschke (2009). They hold none of those data.
# If you use them, cite those studies. docs/population.md describes the fits.

"""


def fit_all(folder: Path, studies: dict[str, str], names: list[str], quick: bool, runner: Runner) -> None:
    """Fit each model to everyone in each population's studies. A fit that is in the folder already is kept."""
    folder.mkdir(parents=True, exist_ok=True)
    samples = {name: load_data(study).samples for name, study in studies.items()}
    for name in names:
        for population, sources in FITTED_TO.items():
            path = fit_path(folder, population, name)
            if not path.exists():
                start = time.process_time()
                fitted = fit_one(name, [sample for source in sources for sample in samples[source]], quick, runner)
                write_whole(path, json.dumps(fitted))
                print(f"{population}, {name}: {time.process_time() - start:.0f} s", flush=True)


def fit_path(folder: Path, population: str, name: str) -> Path:
    return folder / f"{population}.{name}.json"


def fit_one(name: str, samples: list[Sample], quick: bool, runner: Runner) -> dict[str, Any]:
    """Make the fit that `ibre fit` makes by default, without its checks and its report."""
    (fit,) = fit_populations([get_model(name)], samples, effort=QUICK if quick else THOROUGH, runner=runner)
    return {
        "search": "quick" if quick else "full",
        "designs": [sample.design.name for sample in samples],
        "normal": fit.population.normal.lists(),
        "people": fit.people.lists(),
        "disagreement": fit.disagreement,
        "settled": bool(fit.settled),
    }


def store(folder: Path, names: list[str]) -> None:
    """Store the fits of these models, and leave the others as they are. Nothing about any one participant is kept."""
    stored = read_toml(STORED_PEOPLE) if STORED_PEOPLE.exists() else {"rmse": {}, "populations": {}}
    for name in names:
        errors = {DEFAULTS: table_errors(GivenParameters(get_model(name)))}
        for source, studies in FITTED_TO.items():
            fitted = json.loads(fit_path(folder, source, name).read_text())
            population = rounded_population(name, fitted)
            errors[source] = table_errors(population)
            section = stored["populations"].setdefault(source, {"models": {}})
            section["credit"] = " and ".join(CITATIONS[study] for study in studies)
            section["participants"] = len(fitted["people"]["deviance"])
            section["designs"] = fitted["designs"]
            section["models"][name] = {
                "search": fitted["search"],
                "settled": fitted["settled"],
                "fit": entry_for(population).model_dump(mode="json", exclude_none=True),
            }
        stored["rmse"][name] = errors
    write_whole(STORED_PEOPLE, file_text(stored))


def rounded_population(name: str, fitted: dict[str, Any]) -> Population:
    """Build a fit's population with its figures as they will be stored."""
    normal = ProbitNormal.from_lists(**fitted["normal"])
    uncertainty = np.round(fitted["people"]["uncertainty"], STORED_DECIMALS)
    return replace(
        Population.spread_evenly(get_model(name)),
        normal=ProbitNormal(normal.means.round(STORED_DECIMALS), normal.covariance.round(STORED_DECIMALS)),
        sampling_error=SamplingError(uncertainty, participants=len(fitted["people"]["deviance"])),
    )


def file_text(stored: dict[str, Any]) -> str:
    """Write TOML, with the models in their usual order and a line for each row of a matrix."""
    stored["rmse"] = in_model_order(stored["rmse"])
    for section in stored["populations"].values():
        section["models"] = in_model_order(section["models"])
        for entry in section["models"].values():
            fit = entry["fit"]
            fit["varying"] = inline_tables(fit["varying"])
            for matrix in ("covariance", "uncertainty"):
                fit[matrix] = tomlkit.item(fit[matrix]).multiline(True)
    return HEADER + tomlkit.dumps(stored)


def in_model_order(by_model: dict[str, Any]) -> dict[str, Any]:
    return {name: by_model[name] for name in model_names() if name in by_model}


def inline_tables(rows: list[dict[str, Any]]) -> Any:
    array = tomlkit.array()
    for row in rows:
        line = tomlkit.inline_table()
        line.update(row)
        array.append(line)
    return array.multiline(True)


def table_errors(people: SimulatedPeople) -> dict[str, float]:
    """Give the people's error on each printed table that their model can take."""
    designs = [target.sample.design for target in targets_for(people.model, orders=1)]
    return {design.name: round(table_error(people, design), RMSE_DECIMALS) for design in designs}


def table_error(people: SimulatedPeople, design: Design) -> float:
    """Give the RMSE of the people's choice proportions, over the cells of a printed table that can be chosen."""
    sample = printed_sample(design)
    counts = load_published(design.name).counts(design)
    observed = counts / counts.sum(axis=1, keepdims=True)
    misses = predicted_table(people, sample) - observed
    return float(np.sqrt(np.mean(misses[sample.structure.possible_roles()] ** 2)))


@cache
def printed_sample(design: Design) -> Sample:
    return load_published(ALL).sample(design, PEOPLE_PER_TABLE, seed=0)


def predicted_table(people: SimulatedPeople, sample: Sample) -> np.ndarray:
    """Give the mean probabilities at test as item types x roles, with one new person on each order of trials."""
    structure = sample.structure
    probabilities = people.probabilities(*people.draw(len(sample), seed=0), sample)
    slots = sample.slots[sample.slots >= 0]
    at_test = structure.is_test[slots]
    slots = slots[at_test]
    sums = np.zeros(structure.possible_roles().shape)
    np.add.at(sums, (structure.type[slots, None], structure.role[slots, :-1]), probabilities[at_test])
    return sums / sums.sum(axis=1, keepdims=True)


def ranking(folder: Path, names: list[str]) -> pd.DataFrame:
    """Rank the `reference` fits as `ibre fit` does, by AIC for each person."""
    scores = {}
    for name in names:
        fitted = json.loads(fit_path(folder, REFERENCE, name).read_text())
        people = Assessment.from_lists(**fitted["people"])
        scores[name] = ModelScore(people.deviance + people.optimism, people.monte_carlo_error, fitted["disagreement"])
    return rank(scores)


def rare_shares(design: str, model: str, population: str) -> np.ndarray:
    """Simulate people, and give each one's rare share on the conflict item, as `ibre analyse` scores it."""
    people = choose_people(design, model, population=population)
    sample = draw_participants(people, {}, load_design(design), PEOPLE_PER_DESIGN, seed=0)
    item = sample.structure.type_names.index(CONFLICT_ITEMS[design])
    return Scores(sample.structure, sample.counts()).shares()[:, item]


def print_table(names: list[str]) -> None:
    """Print a row for each model, best first, and then the SDs of the same simulated people."""
    errors = printed_table_errors().groupby(["model", "population"])["rmse"].agg(["mean", "count"])
    spreads = []
    for name in sorted(names, key=lambda name: errors.loc[(name, REFERENCE), "mean"]):
        cells = []
        for population in (*FITTED_TO, DEFAULTS):
            dome, kruschke = (rare_shares(design, name, population) for design in DESIGNS.values())
            rmse, tables = errors.loc[(name, population)]
            cells.append(f"{np.nanmean(dome):.2f}, {np.nanmean(kruschke):.2f}; {rmse:.3f}".replace("0.", "."))
            spreads.append((name, population, np.nanstd(dome), np.nanstd(kruschke), tables))
        print(f"| `{name}` | {' | '.join(cells)} |")
    columns = ["model", "population", *(f"SD, {study}" for study in DESIGNS), "tables"]
    print(pd.DataFrame(spreads, columns=columns).round(3).to_string(index=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["fit", "store", "rank", "table"])
    parser.add_argument("fits", type=Path, nargs="?", default=Path("population-fits"))
    parser.add_argument("--dome2025", default="dome2025")
    parser.add_argument("--kruschke2009", default="kruschke2009")
    parser.add_argument("--model", nargs="+", default=model_names())
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    studies = {"dome2025": given.dome2025, "kruschke2009": given.kruschke2009}
    if given.what == "fit":
        fit_all(given.fits, studies, given.model, given.quick, Runner(given.workers))
    elif given.what == "store":
        store(given.fits, given.model)
    elif given.what == "rank":
        print(ranking(given.fits, given.model).round(3).to_string(index=False))
    else:
        print_table(given.model)


if __name__ == "__main__":
    main()
