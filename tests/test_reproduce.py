"""The reproduction says what does not reproduce, by rules that can go either way."""

import numpy as np
import pandas as pd
import pytest
from ibre.analysis import Runner, reproduce, write_report
from ibre.analysis.fitting.search import QUICK
from ibre.analysis.papers import kalish, kruschke, one_node, reproduction
from ibre.analysis.papers.claims import numerical_claim
from ibre.analysis.published.printed_results import load_published
from ibre.experiment import load_design


@pytest.mark.parametrize(("ours", "verdict"), [(104, "reproduced"), (90, "partly"), (116, "not reproduced")])
def test_a_verdict_follows_its_rule(ours, verdict):
    assert numerical_claim("key", "claim", published=100, ours=ours, within=5, partly_within=15).verdict == verdict


def test_predictions_that_lack_base_rate_neglect_do_not_reproduce_it():
    design = load_design("kruschke1996-exp4")
    swapped = load_published(design.name).printed(design, "adit_")[:, [1, 0, 2, 3, 4]]
    simulated = {kruschke.NEGLECT: {"shares": swapped.tolist(), "as_far": 0}}
    gaps = kruschke.gap_table(kruschke.prediction_table(simulated), simulated)
    gap, neglect, _ = kruschke.claims(gaps, simulated)["Kruschke (1996)"]
    assert gap.verdict == "not reproduced"
    assert neglect.verdict == "not reproduced"
    assert neglect.published == f"{(0.7 + 0.623) / 2:.2f}"
    assert neglect.ours == "0.34"


@pytest.mark.slow
def test_the_report_gives_both_numbers(tmp_path, monkeypatch):
    two_placements = dict(list(kalish.PLACEMENTS.items())[::2])
    monkeypatch.setattr(kalish, "PLACEMENTS", two_placements)
    monkeypatch.setattr(kalish, "SINGLE", QUICK)
    monkeypatch.setattr(one_node, "SINGLE", QUICK)
    monkeypatch.setattr(kalish, "ENCODINGS", ("threshold",))
    monkeypatch.setattr(reproduction, "FRESH_ORDERS", 100)
    monkeypatch.setattr(kruschke, "ORDERS", 1000)
    report = write_report(tmp_path, reproduce(runner=Runner(workers=1)))
    findings = " ".join(report.findings)
    claims = pd.read_csv(tmp_path / "claims.csv", index_col="key")
    assert claims.index.is_unique
    assert "95.1 for full Corner" in findings
    assert "25 of 25 reproduce" in findings
    full = claims.loc["g2/corner"]
    assert full["published"] == "95.1"
    assert full["verdict"] == "not reproduced"
    assert 165 < float(full["ours"]) <= 200
    printed = claims.loc[["printed-g2/corner", "printed-g2/corner-no-shift"], "ours"].astype(float)
    assert printed.round().tolist() == [142, 239]  # worked out apart from ibre
    assert claims.loc["figure-3", "verdict"] == "partly"
    assert set(claims.loc[["figure-4/summation", "figure-4/negation"], "verdict"]) == {"reproduced"}
    assert claims.loc[f"effect/{kruschke.NEGLECT}/base-rate neglect", "verdict"] == "reproduced"
    assert np.unique(pd.read_csv(tmp_path / "kruschke_predictions.csv")["design"]).size == 7
    assert len(pd.read_csv(tmp_path / "fits.csv")) == 4 + 6
    pictures = {picture.name for picture in report.pictures}
    assert {"verdicts", "base_rate_neglect", "chen_figures", "kalish_predictions"} <= pictures
    check_the_one_node_reading(tmp_path, claims, findings)


def check_the_one_node_reading(folder, claims, findings):
    inferred = claims.loc[claims.index.str.startswith("one-node/")]
    assert set(inferred["paper"]) == {"Kalish (2001), one node (inferred)"}
    assert f"Of {len(claims) - len(inferred)} claims" in findings
    full = inferred.loc["one-node/g2/corner"]
    assert full["verdict"] == "not reproduced"
    assert float(full["ours"]) < float(claims.loc["g2/corner", "ours"])
    assert f"{claims.loc['g2/corner', 'ours']} with ten, and {full['ours']} with one" in findings
    assert inferred.loc["one-node/shifts-needed", "verdict"] == "reproduced"
    gaps = pd.read_csv(folder / "kalish_gaps.csv", index_col=["form", "reading"])
    table_4 = gaps.loc["corner-no-shift", "kalish2001-exp2"]
    assert table_4["one node (inferred)"] < 0.01
    assert table_4["ten nodes (his text)"] > 0.03
