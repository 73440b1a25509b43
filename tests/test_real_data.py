"""Published figures from three other labs' data, through `ibre import` and `ibre analyse`."""

import pandas as pd
import pytest
from conftest import ROOT


@pytest.fixture
def results(shared, ibre, tmp_path):
    def run(file, mapping, *options):
        ibre("import", shared / file, "--mapping", ROOT / "docs" / "examples" / mapping, "--out", tmp_path / "study")
        ibre("analyse", tmp_path / "study", "--out", tmp_path / "out", *options)
        return lambda name: pd.read_csv(tmp_path / "out" / f"{name}.csv").set_index("item")

    return run


@pytest.mark.parametrize(("missing", "share", "bf10"), [("omit", 0.6706, "1.64e+07"), ("keep", 0.6684, "1.11e+07")])
def test_dome2023_experiment_1(results, missing, share, bf10):
    options = ("--min-accuracy", 0.75, "--accuracy-on", "test", "--missing", missing)
    table = results("dome2023_exp1_observational.csv", "dome2023.toml", *options)
    row = table("choice_tests").loc["PC+PR"]
    assert row["participants"] == 125
    assert round(row["rare_share"], 4) == share
    assert f"{row['bf10']:.2e}" == bf10
    assert table("choice_tests_everyone").loc["PC+PR", "participants"] == 169


def test_dome2025(results):
    row = results("dome2025_feedback.csv", "dome2025.toml")("choice_tests").loc["PC+PR"]
    assert row["participants"] == 354
    assert round(row["rare_share"], 4) == 0.7252
    assert f"{row['bf10']:.2e}" == "3.95e+37"


def test_kruschke2009_highlighting(results):
    row = results("kruschke2009_highlighting.txt", "kruschke2009.toml")("transfer").loc["PE+PL"]
    assert round(row["C"], 3) == 0.352
    assert round(row["R"], 3) == 0.578
    assert row["responses"] == 256
