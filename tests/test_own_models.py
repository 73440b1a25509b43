"""A user's model is never silently wrong, a right one is never refused, and its file can import its neighbours."""

import itertools
import re
from functools import cache
from types import SimpleNamespace

import joblib
import numpy as np
import pytest
from conftest import ROOT
from ibre.analysis import Runner, fit, trace
from ibre.experiment import KALISH, Dataset, InputError, schedule
from ibre.models import (
    Exit,
    ExitGating,
    Learner,
    Model,
    Parameter,
    RescorlaWagner,
    State,
    get_model,
    model_names,
    simulate,
)

EXAMPLES = ROOT / "docs" / "examples"
FILE = """import numpy as np
from ibre.models import Learner, Parameter, State


class Mine(Learner):
    parameters = (Parameter("rate", 0.01, 1, 0.2), Parameter("power", 0.5, 2, 1.5))
    weight = State("cue", "outcome")
    history = []

    def respond(self, trial):
        self.output = trial.cues @ self.weight
        return np.exp(4 * self.output)

    def learn(self, trial):
        error = trial.error(self.output)
        {}
"""
RIGHT = "self.weight += self.rate * np.outer(trial.cues, error)"
MISTAKES = {
    "typo": (
        "self.weights = self.weight + self.rate * np.outer(trial.cues, error)",
        r"sets self.weights, .* its State weight never changes. Did you mean self.weight\?",
    ),
    "list": (
        "self.history.append(error); self.weight += self.rate * np.outer(trial.cues, sum(self.history[-3:]))",
        "changes Mine.history as it runs.* in a State",
    ),
    "power": (
        "self.weight += self.rate * np.outer(trial.cues, error**self.power)",
        "raises a negative number to a power at line 16 of mine.py",
    ),
}


@cache
def people(design="ibre-basic"):
    return simulate(design, "rescorla-wagner", 3)


def written(folder, line, top=""):
    folder.mkdir(exist_ok=True)
    path = folder / "mine.py"
    path.write_text(top + FILE.format(line), "utf-8")
    return str(path)


def predicted(model, parameters=None, design="ibre-basic"):
    return get_model(model).predict(people(design), parameters).filter(regex="^p_").to_numpy()


USES = {
    "simulate": lambda model: simulate("ibre-basic", model, 2),
    "predict": predicted,
    "predict plain": lambda model: predicted(get_model(model).plain()),
    "trace": lambda model: trace(people(), model, population="defaults"),
    "fit": lambda model: fit(people(), [model], quick=True, runner=Runner(workers=1)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_in_python_every_time(tmp_path, mistake):
    line, message = MISTAKES[mistake]
    path = written(tmp_path, line)
    for use in USES.values():
        with pytest.raises(InputError, match=message):
            use(path)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_by_each_command(ibre, tmp_path, mistake):
    line, message = MISTAKES[mistake]
    model = ("--model", written(tmp_path, line))
    simulating = ("simulate", "--design", "ibre-basic", "--participants", 3)
    study = tmp_path / "study"
    ibre(*simulating, "--model", "rescorla-wagner", "--out", study)
    for command in (simulating, ("predict", study), ("trace", study), ("fit", study, "--quick", "--workers", 1)):
        out = tmp_path / ("predicted.csv" if command[0] == "predict" else command[0])
        assert re.search(message, ibre(*command, *model, "--out", out, fails=True))


@pytest.mark.slow
@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_when_a_worker_is_the_first_to_meet_it(tmp_path, mistake):
    line, message = MISTAKES[mistake]
    model = get_model(written(tmp_path, line))
    with pytest.raises(InputError, match=message):
        joblib.Parallel(2)([joblib.delayed(model.predict)(people())])
    with pytest.raises(InputError, match=message):
        fit(people(), [model, "rescorla-wagner"], quick=True, runner=Runner(workers=2))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("self.w = self.weight + np.outer(trial.cues, error)", r"sets self.w, .* Did you mean self.weight\?"),
        ("self.weight *= 0.9; self.wieght = self.weight + 1", r"sets self.wieght, .* Did you mean self.weight\?"),
        ("self.weights = self.weight + 1; self.weights *= 0.9", "sets self.weights"),
        ("weight = self.weight + np.outer(trial.cues, error)", "the State weight never changes, because"),
        (f"pass\n    def lern(self, trial): {RIGHT}", "the State weight never changes, because"),
        ("self.weights = self.weight + 1 if error.any() else self.weight", "sets self.weights"),
    ],
)
def test_other_ways_never_to_learn(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        predicted(written(tmp_path, line))


def test_a_variant_whose_learn_has_no_effect_is_refused_but_one_that_leaves_out_learning_is_not():
    class Unsaved(RescorlaWagner):
        def begin(self):
            self.weight += 0.1

        def learn(self, trial):
            weight = self.weight + np.outer(trial.cues, trial.error(self.output))
            return weight

    class Control(RescorlaWagner):
        def learn(self, trial):
            pass

    with pytest.raises(InputError, match="the State weight never changes"):
        predicted(Unsaved)
    with pytest.warns(UserWarning, match="the State weight never changes"):
        assert (predicted(Control) == 0.5).all()


def test_a_doubtful_state_or_name_gets_a_warning():
    class Unsaved(ExitGating):
        def learn(self, trial):
            self.weight += 0.1 * np.outer(trial.cues, trial.error(self.output))

    class Misspelt(RescorlaWagner):
        def respond(self, trial):
            odds = super().respond(trial)
            self.ouptut = self.output / 2
            return odds

    with pytest.warns(UserWarning, match="the State salience never changes"):
        predicted(Unsaved)
    with pytest.warns(UserWarning, match=r"sets self.ouptut, .* Did you mean self.output\?"):
        predicted(Misspelt)


def test_begin_cannot_set_a_parameter():
    class Halving(RescorlaWagner):
        def begin(self):
            self.learning_rate = self.learning_rate / 2

    with pytest.raises(InputError, match="sets self.learning_rate, which would not last"):
        predicted(Halving)


@pytest.mark.parametrize(
    ("top", "step", "label"),
    [
        ("", "Mine.count = getattr(Mine, 'count', 0) + 1; n = Mine.count", "Mine.count"),
        ("count = 0\n", "global count; count += 1; n = count", "count"),
        ("seen = {'all': []}\n", "seen['all'].append(1); n = len(seen['all'])", "seen"),
        ("import numpy\ntotal = numpy.zeros(1)\n", "total[0] += 1; n = total[0]", "total"),
        ("class Box:\n    n = 0\nbox = Box()\n", "box.n += 1; n = box.n", "box.n"),
        (
            "def tick(calls=[]):\n    calls.append(1)\n    return len(calls)\n",
            "n = tick()",
            "a default argument of tick",
        ),
    ],
)
def test_other_places_to_keep_something(tmp_path, top, step, label):
    path = written(tmp_path, f"{step}; self.weight += np.outer(trial.cues, error) / (1 + n)", top)
    with pytest.raises(InputError, match=f"changes {label} as it runs"):
        predicted(path)


def test_a_list_that_begin_clears_still_differs_when_compiled():
    class Recent(RescorlaWagner):
        parameters = (*RescorlaWagner.parameters, Parameter("recency", 0, 1, 0))  # the default hides the list
        teachers = []

        def begin(self):
            self.teachers.clear()

        def respond(self, trial):
            return super().respond(trial) + self.recency * sum(self.teachers[-1:])

        def learn(self, trial):
            super().learn(trial)
            self.teachers.append(trial.teacher)

    with pytest.raises(InputError, match="changes Recent.teachers .* other results compiled than as plain"):
        predicted(Recent)


def test_a_model_that_is_not_repeatable_is_refused_even_if_it_does_not_compile():
    class Counting(RescorlaWagner):
        counter = itertools.count(1)

        def respond(self, trial):
            return super().respond(trial) ** (1 / next(self.counter))

    with pytest.raises(InputError, match="differ each time it runs on the same person"):
        predicted(Counting().plain())


def test_a_session_is_checked_too():
    class Remembering(Model):
        seen = []

        def session(self, cues, feedback, outcomes):
            self.seen.extend(feedback[feedback >= 0][:3])
            counts = np.bincount(self.seen, minlength=outcomes) + 1
            return np.tile(counts / counts.sum(), (len(cues), 1))

    class Powered(Model):
        parameters = (Parameter("power", 0.5, 2, 1.5),)

        def session(self, cues, feedback, outcomes, power):
            return np.full((len(cues), outcomes), -0.5) ** power

    with pytest.raises(InputError, match="changes Remembering.seen .* local variables of session"):
        predicted(Remembering)
    with pytest.raises(InputError, match=r"raises a negative number to a power at line \d+ of test_own_models.py"):
        predicted(Powered)


def powered(default):
    class Powered(RescorlaWagner):
        parameters = (*RescorlaWagner.parameters, Parameter("power", 0.5, 2, default), Parameter("lift", 0, 9, 0))

        def respond(self, trial):
            super().respond(trial)
            return np.exp((self.output - 0.2 + self.lift) ** self.power)

    return Powered()


def test_a_whole_default_does_not_hide_a_negative_power():
    with pytest.raises(InputError, match="raises a negative number to a power"):
        predicted(powered(default=2))


def test_a_negative_power_is_named_at_values_that_the_first_use_did_not_try():
    model = powered(default=1.5)
    model = model.changed(parameters=(*model.parameters[:-1], Parameter("lift", 0, 9, 2)))
    assert np.isfinite(predicted(model)).all()
    with pytest.raises(InputError, match="raises a negative number to a power"):
        predicted(model, {"lift": 0})
    (sample,) = Dataset.from_table(people()).samples
    with pytest.warns(UserWarning, match="raises a negative number to a power"):
        model.replay(sample).log_likelihood(model.vector({"lift": 0})[None], sample.slots >= 0)


def test_where_compiled_code_disagrees_the_plain_results_are_given():
    model = powered(default=2).fixing({"power": 2})
    with pytest.warns(UserWarning, match="runs as plain Python.* other probabilities, from trial 2 "):
        np.testing.assert_array_equal(predicted(model), predicted(model.plain()))


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (lambda output: np.sqrt(output - 1), r"takes the square root of a negative number at line \d+"),
        (lambda output: np.log(output - 1), r"takes the logarithm of a negative number at line \d+"),
        (lambda output: output / output.sum(), r"divides by zero at line \d+"),
        (lambda output: output - 1, "returns a negative number from respond"),
        (lambda output: output, "returns zero for every offered outcome"),
    ],
)
def test_other_undefined_arithmetic_is_named(formula, cause):
    class Undefined(RescorlaWagner):
        def respond(self, trial):
            super().respond(trial)
            return formula(self.output)

    with pytest.warns(UserWarning, match=cause):
        predicted(Undefined)


def test_real_divergence_is_not_blamed_on_a_guarded_power():
    class Guarded(RescorlaWagner):
        def learn(self, trial):
            error = trial.error(self.output)
            bent = np.where(error > 0, error ** (1 + self.learning_rate), error)
            self.weight += 9 * np.outer(trial.cues, bent)

    class GuardedSession(Model):
        def session(self, cues, feedback, outcomes):
            evidence = np.tile(np.linspace(-1, 900, outcomes), (len(cues), 1))
            odds = np.exp(np.where(evidence > 0, evidence**1.5, 0))
            return odds / odds.sum(axis=1, keepdims=True)

    for model in (Guarded, GuardedSession):
        with pytest.warns(UserWarning, match="Learning diverged"):
            predicted(model)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("design", ["kruschke1996-exp1", pytest.param(KALISH[1], marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", model_names())
def test_a_subclass_of_each_built_in_model_passes_and_equals_it(name, design):
    built_in = get_model(name)
    own = type("Own", (type(built_in),), {"__module__": __name__})().changed(**vars(built_in))
    np.testing.assert_array_equal(predicted(own, design=design), predicted(built_in, design=design))


@pytest.mark.filterwarnings("error")
def test_a_model_that_magnifies_rounding_stays_compiled():
    class Chaotic(Learner):
        parameters = (Parameter("growth", 3.9, 4, 3.99),)
        level = State()

        def respond(self, trial):
            return np.where(trial.base_rates < 0.25, self.level + 0.1, 0.5)

        def learn(self, trial):
            self.level = np.exp(np.log(self.growth * self.level * (1 - self.level) + 1e-4))

    trials = schedule("kruschke1996-exp1")
    gap = Chaotic().predict(trials)["p_C1"] - Chaotic().plain().predict(trials)["p_C1"]
    assert abs(gap).max() > 0.01


class StillHere(RescorlaWagner):
    """Its own states move only on bars, after an announcement, or at a rate that is zero."""

    parameters = (*RescorlaWagner.parameters, Parameter("fading", 0, 1, 0))
    never = 0
    on_bars = State("cue")
    announcements = State("cue")
    faded = State()
    ablated = State()

    def respond(self, trial):
        counts = self.announcements
        counts += trial.announced
        if trial.bars:
            self.on_bars += trial.cues
        if "fading" not in self.switched_off:
            self.faded += self.fading
        self.ablated += self.never
        return super().respond(trial) + self.on_bars.sum() + counts.sum() + self.faded + self.ablated


class Scratch(RescorlaWagner):
    """It keeps a log, a cache and working values, and none of them changes its results."""

    log = []
    constants = SimpleNamespace()

    def learn(self, trial):
        self.constants.one = 1
        self.log.append(trial.teacher)
        self.old_weight = self.weight.copy()
        self.weights = self.weight + np.outer(trial.cues, self.learning_rate * trial.error(self.output))
        self.weight = self.weights * self.constants.one


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "model", [StillHere(), StillHere().fixing({"fading": 0}), StillHere().plain(), Scratch(), Scratch().plain()]
)
def test_right_models_pass_without_a_word(model):
    np.testing.assert_allclose(predicted(model), predicted(RescorlaWagner), atol=1e-12)


@pytest.mark.filterwarnings("error")
def test_a_rate_of_zero_and_a_parents_unused_state_pass():
    class NoExemplars(Exit):
        parameters = (Parameter("rate", 0, 1, 0),)

        def respond(self, trial):
            return np.exp(trial.cues @ self.weight)

        def learn(self, trial):
            self.weight += self.rate * np.outer(trial.cues, trial.teacher)

    assert (predicted(NoExemplars) == 0.5).all()
    assert (predicted(NoExemplars().fixing({"rate": 0})) == 0.5).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_the_manuals_examples_pass(path):
    assert np.isfinite(predicted(path)).all()


def test_only_a_users_first_use_is_checked(monkeypatch):
    class Own(RescorlaWagner):
        pass

    predicted(Own)
    monkeypatch.delattr("ibre.models.core.first_use._check_learner")
    np.testing.assert_array_equal(predicted(Own), predicted(RescorlaWagner))


def with_helper(folder, scale, top="import helper\n"):
    path = written(folder, "self.weight += helper.step(self.rate) * np.outer(trial.cues, error)", top)
    (folder / "helper.py").write_text("from scales import SCALE\n\ndef step(rate):\n    return SCALE * rate\n", "utf-8")
    (folder / "scales.py").write_text(f"SCALE = {scale}\n", "utf-8")
    return get_model(path)


@pytest.mark.filterwarnings("error")
def test_two_folders_each_have_their_own_helper(tmp_path):
    right = written(tmp_path, RIGHT)
    half = with_helper(tmp_path / "half", 0.5)
    double = with_helper(tmp_path / "double", 2, top="from . import helper\n")
    np.testing.assert_allclose(predicted(half), predicted(right, {"rate": 0.1}))
    np.testing.assert_allclose(predicted(double), predicted(right, {"rate": 0.4}))


def test_an_edit_of_a_helper_changes_the_results_and_the_identity(tmp_path):
    first, edited, again = (with_helper(tmp_path, scale) for scale in (1, 2, 1))
    assert not np.allclose(predicted(edited), predicted(first))
    assert edited.identity() != first.identity()
    assert again.identity() == first.identity()


@pytest.mark.slow
def test_helpers_travel_to_workers(tmp_path):
    models = [with_helper(tmp_path / str(scale), scale) for scale in (0.5, 2)]
    for helper in tmp_path.glob("*/helper.py"):
        helper.unlink()
    work = joblib.delayed(lambda model, trials: (model.predict(trials), model.identity()))
    for model, (table, identity) in zip(models, joblib.Parallel(2)(work(m, people()) for m in models), strict=True):
        np.testing.assert_array_equal(table.filter(regex="^p_"), predicted(model))
        assert identity == model.identity()


def test_a_helper_that_cannot_be_used_is_named(tmp_path):
    (tmp_path / "helper.py").write_text("1 / 0\n", "utf-8")
    with pytest.raises(InputError, match="helper.py failed to load: ZeroDivisionError"):
        get_model(written(tmp_path, RIGHT, top="import helper\n"))
    with pytest.raises(InputError, match="learn imports helper.py. Move that import to the top"):
        get_model(written(tmp_path, f"import helper; {RIGHT}"))
