"""Models that users write: compiled against plain NumPy, the cache, and the manual's examples."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import joblib
import loops
import numpy as np
import pytest
from conftest import ROOT
from ibre.analysis import trace
from ibre.experiment import KALISH, InputError, draw_sample, load_design, schedule
from ibre.models import (
    Adit,
    Exit,
    Learner,
    Model,
    Parameter,
    RescorlaWagner,
    State,
    Traced,
    get_model,
    model_names,
    simulate,
)
from ibre.models.core import learner_replay
from ibre.models.engine import machine
from scipy import special
from scipy.special import expit, softmax

EXAMPLES = ROOT / "docs" / "examples"
FADING, NOVEL_EXIT, SESSION = (str(EXAMPLES / f"{name}.py") for name in ("fading", "novel_exit", "my_model"))
KALMAN = str(EXAMPLES / "kalman.py")
BLOCKING = EXAMPLES / "blocking.toml"


def uneven(design, people=3, trials=24, seed=0):
    """Short sessions of different lengths that pass through every phase, with random responses."""
    sample, rng = draw_sample(load_design(design), people, seed), np.random.default_rng(seed)
    sample = sample.keep(rng.random(sample.slots.shape) < trials / sample.slots.shape[1])
    responses = (rng.random(sample.offered.shape) * sample.offered).argmax(axis=2)
    return replace(sample, responses=np.where(rng.random(sample.slots.shape) < 0.1, -1, responses))


def some_values(model, *shape, seed=0):
    places = np.random.default_rng(seed).uniform(0.2, 0.6, (len(model.parameters), *shape))
    columns = [
        np.full(shape, model.fixed.get(each.name, each.from_unit(at)))
        for each, at in zip(model.parameters, places, strict=True)
    ]
    return np.stack(columns, axis=-1)


def chosen(model, sample):
    return model.probabilities(sample, model.vector())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "design"),
    [(name, BLOCKING) for name in (*model_names(), FADING, NOVEL_EXIT)]
    + [(name, KALISH[1]) for name in ("corner", "exit:thermometer", "novelty:graded", "adit:graded", "alcove")]
    + [("adit", "kruschke1996-exp2"), ("elimination", KALISH[1]), ("context", "kruschke1996-exp4")],
    ids=os.path.basename,
)
def test_every_quantity_is_the_same_compiled_and_plain(name, design):
    model, sample = get_model(name), uneven(design)
    values, wanted, names = some_values(model, len(sample)), sample.slots >= 0, [*model.quantities, "probability"]
    fast, slow = (each.replay(sample).bind(wanted, names)(values)[0] for each in (model, model.plain()))
    known = ~np.isnan(slow)  # plain runs leave out the exemplars that a person lacks
    assert known.mean() > 0.3
    np.testing.assert_allclose(fast[known], slow[known], rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("name", ["exit", "adit", SESSION], ids=os.path.basename)
@pytest.mark.parametrize("sets", [1, 3, 17])
def test_reductions_equal_sums_of_the_probabilities(name, sets):
    model, sample, rng = get_model(name), uneven(BLOCKING, trials=50), np.random.default_rng(1)
    values, lapse = some_values(model, len(sample), sets), rng.uniform(0, 0.3, (len(sample), sets))
    scored, cells = rng.random(sample.slots.shape) < 0.7, rng.integers(-1, 5, sample.offered.shape)
    replay, shown = model.replay(sample), sample.slots >= 0
    scores, sums = replay.log_likelihood(values, scored, lapse), replay.sums(values, cells, 5)
    for index in range(sets):
        p = np.zeros(cells.shape)
        p[shown] = model.probabilities(sample, values[:, index])
        own = np.take_along_axis(p, sample.responses[..., None], axis=2)[..., 0]
        mixed = (1 - lapse[:, [index]]) * own + lapse[:, [index]] / sample.offered.sum(axis=2)
        counted = scored & shown & (sample.responses >= 0)
        np.testing.assert_allclose(scores[:, index], np.log(np.where(counted, mixed, 1)).sum(axis=1), rtol=1e-11)
        np.testing.assert_allclose(sums[index], [p[cells == cell].sum() for cell in range(5)], rtol=1e-11)
    with pytest.raises(ValueError, match="4 cells"):
        replay.sums(values, cells, 4)


def test_threads_share_a_replay():
    model, sample = get_model("exit"), uneven(BLOCKING, trials=100)
    replay, values = model.replay(sample), some_values(model, 6, 40)

    def score(sets):
        return replay.log_likelihood(sets, sample.slots >= 0)

    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(score, values)), list(map(score, values)))


def formula_model(formula, *axes):
    class Formula(Learner):
        parameters = (Parameter("a", -1e308, 1e308, 1), Parameter("b", -1e308, 1e308, 1))
        weight, count, result = State("cue", "outcome"), State("cue"), Traced(*axes)

        def respond(self, trial):
            self.result = formula(self.a, self.b, trial.cues, self.weight, self.count)
            return 1

        def learn(self, trial):
            self.weight += np.outer(trial.cues, trial.teacher - 0.3)
            self.count += trial.cues

    return Formula()


def results(model, sample, values):
    return model.replay(sample).bind(sample.slots >= 0, ["result"])(values)[0]


def in_place(x, w):
    alias, view, spare = w, w.T, w.copy()
    alias *= 2
    view += x
    return w - spare


def comparisons(a, b, x, w, n):
    return 1.0 * (w < a) + 2 * (w >= b) + 4 * ((w != 0) & ~(w <= -0.5) | (a == b))


def functions(a, b, x, w, n):
    return np.tanh(w.T) * np.sqrt(n) + np.sign(w.T) + np.clip(np.log(n), -a, b)


def reductions(a, b, x, w, n):
    return w.max(0) + w.mean(axis=0) * w.min() + (w + 2).prod(0) + np.any(w > 1, axis=0) + np.all(n)


def absent_cues(a, b, x, w, n):
    return (-x * (n + a)).max() + (x * (n + b)).min() + (x * 2).prod() + np.exp(x).sum() + x @ w @ w.T @ n / x.size


def norms(a, b, x, w, n):
    of_vectors = sum(np.linalg.norm(n - a, order) for order in (None, 1, 2, 3.5, np.inf, 1 + b))
    return of_vectors + np.linalg.norm(w) + np.linalg.norm(w, axis=0) + np.linalg.norm(w, 1, 0, True).sum(axis=0)


def softmaxes(a, b, x, w, n):
    return softmax(w) + special.softmax(w, axis=1) * softmax(w + 2000 * a, 0) + softmax(x @ w)


def square_matrices(a, b, x, w, n):
    square = np.outer(n, x + a) + w @ w.T + b * (np.eye(len(x)) + 0.5)
    product = (np.identity(x.size) - square) @ square.T @ np.diag(n + b)
    np.fill_diagonal(square, x)
    return product + square.T * np.diag(product) + (x @ square @ n) * square.max(axis=0)[:, None]


FORMULAS = {
    "dot": (
        lambda a, b, x, w, n: x.dot(w) + w.T.dot(n) * n.dot(x) + np.dot(w.T, w.dot(x @ w)) + n.dot(a).sum(),
        "outcome",
    ),
    "log1p and expit": (lambda a, b, x, w, n: np.log1p(abs(w)) + expit(40 * w) * special.expit(-b), "cue", "outcome"),
    "norms": (norms, "outcome"),
    "softmax": (softmaxes, "cue", "outcome"),
    "square matrices": (square_matrices, "cue", "cue"),
    "operators": (lambda a, b, x, w, n: -(abs(w - a) ** 1.5) / (b + w**2) + (w - 9) ** -3, "cue", "outcome"),
    "comparisons": (comparisons, "cue", "outcome"),
    "functions": (functions, "outcome", "cue"),
    "reductions": (reductions, "outcome"),
    "absent cues": (absent_cues,),
    "in place": (lambda a, b, x, w, n: in_place(x, w.copy()), "cue", "outcome"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FORMULAS)
def test_operations_mean_what_they_do_in_numpy(name):
    model, values = formula_model(*FORMULAS[name]), np.array([0.4, 0.9])
    for sample in (uneven("kruschke1996-exp1", people=1), uneven("kruschke1996-exp1")):
        np.testing.assert_allclose(results(model, sample, values), results(model.plain(), sample, values), rtol=1e-11)


def test_exp_log_and_power_agree_with_numpy_and_keep_nan():
    rng = np.random.default_rng(0)
    edges = [(0, 0), (0, 2), (0, 0.01), (1, 800), (2, -2000), (-1, 0.5), (np.nan, 1), (2, np.nan), (3, -np.inf)]
    values = np.vstack([np.column_stack([np.exp(rng.uniform(-90, 90, 300)), rng.uniform(-7, 7, 300)]), edges])
    sample = draw_sample(load_design("ibre-basic"), len(values), 0)
    sample = sample.keep(np.arange(sample.slots.shape[1]) < np.ones((len(values), 1)))
    for formula in (
        lambda a, b, *_: np.exp(100 * b),
        lambda a, b, *_: np.log(a),
        lambda a, b, *_: np.log1p(a),
        lambda a, b, *_: np.log1p(-a),
        lambda a, b, *_: expit(100 * b),
        lambda a, b, *_: a**b,
        lambda a, b, *_: np.maximum(a, b),
    ):
        with np.errstate(all="ignore"):
            expected = formula(*values.T)
        np.testing.assert_allclose(results(formula_model(formula), sample, values)[:, 0], expected, rtol=1e-12)


def test_softmax_is_scipys_own_again_after_compiling():
    original = special.softmax
    results(formula_model(*FORMULAS["softmax"]), uneven("ibre-basic"), np.array([0.4, 0.9]))
    assert special.softmax is original
    assert softmax is original


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("design", ["kruschke1996-exp1", BLOCKING, KALISH[1]], ids=os.path.basename)
def test_a_kalman_filter_equals_an_independent_loop(design):
    model = get_model(f"{KALMAN}:graded")
    sample = uneven(design, people=9, trials=60)
    values = some_values(model, len(sample))
    probabilities = model.probabilities(sample, values)
    covariances, _ = model.replay(sample).bind(sample.slots >= 0, ["covariance"])(values)
    person_of_row, _ = np.nonzero(sample.slots >= 0)
    for person, shown in enumerate(sample.slots >= 0):
        inputs = sample.structure.present[sample.slots] if sample.heights is None else sample.heights / 100
        own = [array[person, shown] for array in (inputs, sample.feedback, sample.offered)]
        expected, expected_covariances = loops.kalman(*own, *values[person])
        rows = person_of_row == person
        np.testing.assert_allclose(probabilities[rows], expected, atol=1e-11)
        np.testing.assert_allclose(covariances[rows], expected_covariances.reshape(shown.sum(), -1), atol=1e-11)


@pytest.mark.filterwarnings("error")
def test_a_trace_has_a_row_for_each_pair_of_cues(ibre, tmp_path):
    design = load_design("ibre-basic")
    trials = schedule(design)
    inputs = np.array([[cue in item.split("+") for cue in design.cues] for item in trials["item"]])
    feedback = [design.outcomes.index(correct) if correct else -1 for correct in trials["correct"]]
    _, expected = loops.kalman(inputs, feedback, np.ones((len(trials), 2)), *get_model(KALMAN).vector())

    result = trace(trials, KALMAN, population="defaults")
    rows = result.trace.query("quantity == 'covariance'")
    assert len(rows) == expected.size
    cues, second_cues = (rows[column].map(design.cues.index) for column in ("cue", "second_cue"))
    np.testing.assert_allclose(rows["value"], expected[rows["trial"] - 1, cues, second_cues], atol=1e-12)

    means = result.trace_training.query("quantity == 'covariance' and block == 1")
    first_block = ((trials["phase"] == "training") & (trials["block"] == 1)).to_numpy()
    np.testing.assert_allclose(means["value"], expected[first_block].mean(axis=0).diagonal())

    ibre("simulate", "--design", "ibre-basic", "--model", KALMAN, "--participants", 2, "--out", tmp_path / "study")
    ibre("trace", tmp_path / "study", "--model", KALMAN, "--population", "defaults", "--out", tmp_path / "inside")
    assert "second_cue" in (tmp_path / "inside" / "trace.csv").read_text("utf-8").splitlines()[0]


@pytest.mark.filterwarnings("error")
def test_a_square_state_can_be_transposed_and_have_outcomes():
    class Turning(Learner):
        context_cue = True
        pairs = State("cue", "cue")
        triples = State("cue", "outcome", "cue")

        def respond(self, trial):
            return np.exp(0.01 * (self.triples * trial.cues).sum(axis=2).T @ trial.cues)

        def learn(self, trial):
            self.triples += self.pairs[:, None, :] * trial.teacher[:, None] * trial.cues[:, None, None]
            self.pairs = 0.5 * self.pairs.T + np.outer(trial.cues, 1 - trial.cues)

    sample = uneven("kruschke1996-exp1")
    compiled, plain = (
        model.replay(sample).on_every_trial(np.empty(0), ["pairs", "triples", "probability"])
        for model in (Turning(), Turning().plain())
    )
    np.testing.assert_allclose(compiled, plain, rtol=1e-12)
    with pytest.raises(InputError, match='"cue" twice, and each other axis once'):
        State("outcome", "outcome")


def test_states_that_read_each_other_get_the_old_values():
    class Swapping(Learner):
        first, second, trials = State("cue"), State("cue"), State()

        def respond(self, trial):
            self.trials += self.first.sum()
            return 1

        def learn(self, trial):
            self.first, self.second = self.second + trial.cues, self.first * 0.5 + self.trials * 1e-3

    sample, none = uneven("ibre-basic"), np.empty(0)
    fast, slow = (
        each.replay(sample).bind(sample.slots >= 0, [*each.quantities])(none)[0]
        for each in (Swapping(), Swapping().plain())
    )
    assert slow[-1].all()
    np.testing.assert_allclose(fast, slow, rtol=1e-12)


def test_what_does_not_compile_runs_as_python_and_names_the_line():
    class Branching(RescorlaWagner):
        def learn(self, trial):
            if trial.cues.sum() > 0:
                super().learn(trial)

    sample = uneven("ibre-basic")
    with pytest.warns(
        UserWarning, match=r"Branching runs as plain Python.* line \d+ of test_engine.py uses a choice by if"
    ):
        np.testing.assert_allclose(chosen(Branching(), sample), chosen(RescorlaWagner(), sample))


@pytest.mark.filterwarnings("error")
def test_mistakes_in_a_model_are_named():
    class Forgetful(RescorlaWagner):
        def respond(self, trial):
            super().respond(trial)

    class Turned(RescorlaWagner):
        def learn(self, trial):
            self.weight = self.weight.T

    class Peeking(RescorlaWagner):
        def respond(self, trial):
            return trial.teacher

    class Clashing(RescorlaWagner):
        parameters = (*RescorlaWagner.parameters, Parameter("weight", 0, 1, 0.5))

    class Slowing(RescorlaWagner):
        def learn(self, trial):
            self.learning_rate *= 0.99

    class Counting(RescorlaWagner):
        def begin(self):
            self.count = 0

    class Adding(RescorlaWagner):
        def respond(self, trial):
            self.output += trial.cues @ self.weight

    class Noisy(RescorlaWagner):
        def respond(self, trial):
            return super().respond(trial) + np.random.random()

    for model, words in [
        (Slowing, "sets self.learning_rate, which would not last"),
        (Counting, "sets self.count"),
        (Adding, "Adding.output has no value here.* State"),
        (Noisy, "random numbers"),
        (Forgetful, "What respond returns .* must be outcomes, but is None"),
        (Turned, r"weight in the model Turned must be cues x outcomes, but is of shape \(2, 3\)"),
        (Peeking, r"failed at line \d+ of test_engine.py: AttributeError.*teacher"),
        (Clashing, "the name weight is taken"),
    ]:
        with pytest.raises(InputError, match=words):
            chosen(model(), uneven("ibre-basic"))
    with pytest.raises(InputError, match="Did you mean 'cue'"):
        State("cues")


def test_the_manual_shows_these_examples_and_its_snippets_run(capsys):
    pages = [(ROOT / "docs" / name).read_text("utf-8") for name in ("models.md", "own-model.md")]
    blocks = re.findall(r"```python\n(.*?)```", "".join(pages), re.DOTALL)
    assert {Path(each).read_text("utf-8") for each in (FADING, NOVEL_EXIT, KALMAN)} < set(blocks)
    for block in blocks[1:]:
        exec(block, {"__name__": "snippet"})
    assert "PR1" in capsys.readouterr().out


def test_the_compilers_page_shows_real_output(capsys):
    page = (ROOT / "docs" / "compiler.md").read_text("utf-8")
    code, output = re.findall(r"```(?:python|text)\n(.*?)```", page, re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out == output


def test_the_manuals_learner_equals_its_session():
    sample = uneven("kruschke1996-exp1", trials=100)
    np.testing.assert_allclose(chosen(get_model(FADING), sample), chosen(get_model(SESSION), sample), atol=1e-12)


def test_the_manuals_variant_is_exit_when_its_gain_is_flat():
    trials, flat = schedule("kruschke1996-exp1"), {"context_rate": 0, "novelty_scale": 1, "association_scale": 0}
    variant, expected = get_model(NOVEL_EXIT), get_model("exit").predict(trials)["p_R1"]
    np.testing.assert_allclose(variant.predict(trials, flat)["p_R1"], expected, atol=1e-9)
    assert abs(variant.predict(trials)["p_R1"] - expected).max() > 0.05


def test_parameters_bind_by_name():
    class Padded(Adit):
        parameters = (Parameter("unused", 0, 1, 0.9), *Adit.parameters[::-1], Parameter("lapse", 0, 1, 0.5))

    sample = uneven("kruschke1996-exp1")
    np.testing.assert_array_equal(chosen(Padded(), sample), chosen(Adit(), sample))
    assert Padded.name == "Padded"


def test_a_learner_with_a_session_is_refused():
    class Wrapping:
        def session(self, cues, feedback, outcomes, **parameters):
            return super().session(cues, feedback, outcomes, **parameters)

    with pytest.raises(InputError, match="Own is a Learner, so it cannot have a session method.* override respond"):
        type("Own", (Exit,), {"session": Wrapping.session})
    with pytest.raises(InputError, match="Inherited is a Learner"):
        type("Inherited", (Wrapping, Exit), {})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("parent", "design"), [(Adit, "kruschke1996-exp2"), (Exit, KALISH[1])])
def test_respond_can_wrap_its_parents_probabilities(parent, design):
    class Lapsing(parent):
        parameters = (*parent.parameters, Parameter("lapse", 0, 1, 0.2))

        def respond(self, trial):
            odds = super().respond(trial) * trial.offered
            return (1 - self.lapse) * odds / odds.sum() + self.lapse / trial.offered.sum()

    sample = uneven(design, trials=80)
    np.testing.assert_allclose(chosen(Lapsing(), sample), 0.8 * chosen(parent(), sample) + 0.2 / 4, atol=1e-9)


def test_models_with_no_parameters():
    class Guess(Model):
        def session(self, cues, feedback, outcomes):
            return np.full((len(cues), outcomes), 1 / outcomes)

    class Matching(Learner):
        def respond(self, trial):
            return trial.base_rates

    sample = draw_sample(load_design("ibre-basic"), 2, 0)
    sample = replace(sample, responses=sample.slots * 0)
    for model, share in ((Guess(), 0.5), (Matching(), 0.75)):
        assert np.allclose(model.predict(schedule("ibre-basic"))["p_C"], share)
        scores = model.replay(sample).log_likelihood(np.empty((3, 0)), sample.slots >= 0)
        np.testing.assert_allclose(scores, np.full((2, 3), sample.slots.shape[1] * np.log(share)))
        assert len(simulate("ibre-basic", model, 2)) == sample.slots.size


def test_nan_is_reported_and_gives_a_guess():
    class Rooted(RescorlaWagner):
        def respond(self, trial):
            return super().respond(trial) * np.exp(np.sqrt(self.output))

    for model in (Rooted(), Rooted().plain()):
        with pytest.warns(UserWarning, match="diverged"):
            probabilities = chosen(model, draw_sample(load_design("ibre-basic"), 1, 0))
        assert (probabilities[1:] == 0.5).any()
        assert np.isfinite(probabilities).all()


def test_nodes_and_threshold_reach_a_model_object():
    for name, options in (("corner", {"nodes": (5, 50)}), ("exit", {"threshold_mm": 20})):
        model = get_model(get_model(name), **options)
        assert model.encoding == get_model(name, **options).encoding != get_model(name).encoding
        assert get_model(model).encoding == model.encoding


@pytest.mark.slow
def test_a_users_file_travels_to_workers(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text((EXAMPLES / "novel_exit.py").read_text("utf-8"), "utf-8")
    model, sample = get_model(str(path)), uneven("ibre-basic")
    path.unlink()
    work = joblib.delayed(lambda model, sample: (model.probabilities(sample, model.vector()), model.identity()))
    ((there, identity),) = joblib.Parallel(2)([work(model, sample)])
    np.testing.assert_array_equal(there, chosen(model, sample))
    assert identity == model.identity()
    assert json.dumps(identity)


RATE = 1


def test_edits_change_both_results_and_identity(monkeypatch):
    class Scaled(RescorlaWagner):
        def respond(self, trial):
            return super().respond(trial) ** RATE

    sample = uneven("ibre-basic")
    for model, change in [
        (Scaled(), lambda: monkeypatch.setitem(globals(), "RATE", 2)),
        (Exit(), lambda: monkeypatch.setattr(Exit, "shifts", 1)),
        (Exit(), lambda: monkeypatch.setattr("ibre.models.parts.attention._per_largest", lambda gain: 0.5)),
    ]:
        probabilities = chosen(model, sample)
        identity = model.identity()
        change()
        assert not np.allclose(chosen(model, sample), probabilities)
        assert model.identity() != identity


def test_a_built_in_models_steps_are_gone_through_once(monkeypatch):
    sample = uneven("ibre-basic")
    before = chosen(get_model("exit"), sample)
    monkeypatch.delattr(learner_replay, "record_program")
    monkeypatch.delattr(learner_replay, "plain_quantities")
    np.testing.assert_array_equal(chosen(get_model("exit"), sample), before)


def test_the_cache_is_used_mended_and_optional(tmp_path, monkeypatch):
    sample, written = uneven("ibre-basic"), []
    write = machine.write_kernel
    monkeypatch.setattr(machine, "write_kernel", lambda *arguments: written.append(1) or write(*arguments))

    def afresh(folder):
        monkeypatch.setenv("IBRE_CACHE", str(folder))
        monkeypatch.setattr(machine, "_KERNELS", {})
        np.testing.assert_allclose(chosen(get_model(FADING), sample), chosen(get_model(SESSION), sample))
        return len(written)

    assert afresh(tmp_path) == 1
    assert afresh(tmp_path) == 1
    (saved,) = tmp_path.glob("kernels/*/*")
    saved.write_bytes(saved.read_bytes()[:-100])
    assert afresh(tmp_path) == 2
    assert afresh(tmp_path) == 2
    assert afresh(saved) == 3  # a file, where no folder can be made


@pytest.mark.slow
def test_an_edited_helper_file_is_compiled_again(tmp_path):
    model = (EXAMPLES / "fading.py").read_text("utf-8").replace("np.exp(4 * self.output)", "rule(self.output)")
    (tmp_path / "mine.py").write_text(f"from helper import rule\n{model}", "utf-8")
    script = (
        "from ibre.experiment import schedule; from ibre.models import get_model; m = get_model('mine.py');"
        "print(m.predict(schedule('ibre-basic'))['p_C'].sum(), m.identity()['code'])"
    )
    outputs = []
    for base in ("2", "20", "2"):
        (tmp_path / "helper.py").write_text(f"def rule(output):\n    return {base} ** output\n", "utf-8")
        options = {"cwd": tmp_path, "env": os.environ | {"IBRE_CACHE": str(tmp_path)}, "text": True}
        outputs.append(subprocess.check_output([sys.executable, "-B", "-c", script], **options).split())
    assert outputs[0] == outputs[2]
    assert not set(outputs[0]) & set(outputs[1])
