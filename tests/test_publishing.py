"""Publishing a study: what a bundle holds, what it must not give away, and what is refused."""

import io
import json
import shutil
import tomllib

import pytest
from browser import CONSENT, online_study, published
from conftest import ROOT, edit_study, make_study
from ibre.experiment import InputError
from ibre.experiment.design.catalogue import load_designs
from ibre.experiment.study.settings.online_section import OnlineSettings, OnlineWording
from ibre.experiment.study.settings.study_file import default_settings, read_settings
from ibre.experiment.task.online.bundle import bundles_in
from ibre.experiment.task.online.publishing import publish
from ibre.experiment.task.online.stage import stage_for
from PIL import Image
from studies import picture_study


def test_places_are_balanced_and_each_has_a_run_of_its_own(tmp_path):
    bundle = online_study(tmp_path, "ibre-basic", people=6, conditions={"one": {}, "two": {}})
    runs = [bundle.record(place).session for place in range(1, 7)]
    assert sorted(run.condition for run in runs) == 3 * ["one"] + 3 * ["two"]
    assert len({run.schedule for run in runs}) == 6
    assert bundle.conditions == tuple(f"ibre-basic, {run.condition}" for run in runs)


def test_public_files_give_away_no_seed_role_or_condition(tmp_path):
    question = {"text": "How often was it {outcome}?", "range": [0, 100], "when": "after"}
    bundle = online_study(tmp_path, "medin1988", conditions={"hurried": {}}, questions={"often": question})
    record = bundle.record(1)
    design = record.designs[0]
    script = bundle.read("places/1.json").decode()
    public = script + bundle.read("manifest.json").decode() + " ".join(bundle.files)
    for secret in (str(record.session.seed), bundle.key, "hurried", design.name, "training", *design.cues):
        assert secret not in public
    for outcome in design.outcomes:
        assert outcome not in script.replace("#ECEEF1", "").replace("#BFC6D0", "")


def test_a_picture_loses_what_its_camera_wrote_in_it(tmp_path):
    picture_study(tmp_path, text={"consent": CONSENT})
    Image.new("RGB", (40, 30), "red").save(tmp_path / "pictures" / "cat.png", icc_profile=b"a lab's own profile")
    files = published(tmp_path).read_all()
    images = [Image.open(io.BytesIO(content)) for name, content in files.items() if name.startswith("images/")]
    assert any(image.getpixel((5, 5)) == (255, 0, 0, 255) for image in images)
    assert [image.info for image in images if image.info] == []


@pytest.mark.parametrize(
    ("designs", "smallest"),
    [
        (["kalish2001-exp2"], "250 x 141 mm"),
        (["kalish2001-exp2", "kalish2001-exp3", "medin1988"], "250 x 158 mm"),
        (["medin1988"], "850 x 478 pixels"),
    ],
)
def test_the_smallest_screen_is_that_of_the_strictest_condition(designs, smallest):
    assert stage_for(default_settings().conditions(load_designs(designs))).smallest_screen() == smallest


def test_wide_bars_widen_the_stage_and_are_never_shrunk(tmp_path):
    make_study(tmp_path, "kalish2001-exp2", appearance={"bar_width_mm": 44})
    stage = stage_for(read_settings(tmp_path).conditions(load_designs("kalish2001-exp2")))
    assert stage.width / stage.px_per_mm > 6 * (44 + 6)


def test_the_example_consent_is_refused_except_in_a_pilot(tmp_path):
    make_study(tmp_path, "ibre-basic")
    with pytest.raises(InputError, match="still has the example's consent page"):
        publish(tmp_path, 2)
    assert bundles_in(tmp_path) == []
    assert publish(tmp_path, pilot=True).bundle.record(1).kind == "pilot"


@pytest.mark.parametrize(("people", "message"), [(None, "how many people"), (0, "from 1 to"), (10**6, "from 1 to")])
def test_the_number_of_people_is_checked(tmp_path, people, message):
    make_study(tmp_path, "ibre-basic", text={"consent": CONSENT})
    with pytest.raises(InputError, match=message):
        publish(tmp_path, people)


def test_a_pilot_is_compiled_again_only_after_a_change(tmp_path):
    make_study(tmp_path, "ibre-basic")
    first = publish(tmp_path, pilot=True).bundle
    assert publish(tmp_path, pilot=True).bundle.name == first.name
    edit_study(tmp_path, online={"text": {"title": "Diagnosis"}})
    second = publish(tmp_path, pilot=True).bundle
    assert json.loads(second.read("manifest.json"))["text"]["title"]["text"] == "Diagnosis"
    assert second.key == first.key


def test_an_older_pilot_from_another_computer_does_not_change_the_key(tmp_path):
    pilot = publish(make_study(tmp_path / "laptop", "ibre-basic"), pilot=True).bundle
    first = online_study(tmp_path / "server", "ibre-basic")
    shutil.copy(pilot.path, first.path.parent)
    assert published(tmp_path / "server").key == first.key


def test_a_bundle_keeps_the_plan_that_stood_at_publishing(tmp_path):
    online_study(tmp_path, "ibre-basic", exclusion={"min_accuracy": 0.7})
    edit_study(tmp_path, exclusion={"min_accuracy": 0.9})
    assert bundles_in(tmp_path)[0].plan.exclusion.min_accuracy == 0.7


@pytest.mark.parametrize(
    ("own", "online", "shown"),
    [({}, {}, "press the button"), ({"closing": "Ende"}, {}, "Ende"), ({"closing": "Ende"}, {"closing": "Fin"}, "Fin")],
)
def test_online_wording_replaces_the_labs(tmp_path, own, online, shown):
    script = online_study(tmp_path, "ibre-basic", text=own, online={"text": online}).read("places/1.json").decode()
    assert shown in script
    assert "experimenter" not in script


def test_publishing_says_what_is_needed_and_what_will_not_run(tmp_path):
    (tmp_path / "port.py").write_text("def on_event(event):\n    pass\n", "utf-8")
    make_study(
        tmp_path, "ibre-basic", text={"consent": CONSENT}, online={"id_parameter": "PID"}, lab={"markers": "port.py"}
    )
    printed = str(publish(tmp_path, 2))
    assert "?PID=" in printed
    assert "850 x 478 pixels" in printed
    assert "Event markers do not run online" in printed
    assert "no online.completed_url" in printed


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("completed_url", "http://example.org/done", "starts with https://"),
        ("declined_url", "example.org/done", "starts with https://"),
        ("completed_url", "https://[example.org", "starts with https://"),
        ("completed_url", "https://example.org/?code={ID}", "only {id}"),
        ("id_parameter", "PROLIFIC_PID={{%PROLIFIC_PID%}}", "only the name"),
        ("complete_url", "https://example.org/", "unknown key 'online.complete_url'"),
    ],
)
def test_a_mistake_in_the_online_section_is_named(tmp_path, key, value, message):
    make_study(tmp_path, "ibre-basic", online={key: value})
    with pytest.raises(InputError, match=message):
        read_settings(tmp_path)


def test_a_damaged_bundle_is_named(tmp_path):
    path = online_study(tmp_path, "ibre-basic").path
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="is damaged"):
        bundles_in(tmp_path)


def test_the_manual_lists_every_key_and_its_example_publishes(tmp_path):
    manual = (ROOT / "docs" / "online.md").read_text("utf-8")
    keys = [*OnlineSettings.model_fields.keys() - {"text"}, *OnlineWording.model_fields]
    assert [key for key in keys if f"`{key}`" not in manual] == []
    example = tomllib.loads(manual.split("```toml\n")[1].split("```")[0])
    make_study(tmp_path, "kalish2001-exp2", **example)
    assert publish(tmp_path, 1).notes == ()


@pytest.mark.parametrize(
    ("online", "note"),
    [
        ({}, "online.language is still"),
        ({"language": "he", "text": {"title": "מחקר"}}, "in English: loading, slow, welcome,"),
    ],
)
def test_a_translated_study_is_told_what_is_still_in_english(tmp_path, online, note):
    make_study(tmp_path, "ibre-basic", text={"consent": "האם תסכימו להשתתף?"}, online=online)
    assert note in " ".join(publish(tmp_path, pilot=True).notes)


def test_copies_of_a_folder_that_was_only_piloted_become_different_studies(tmp_path):
    """Otherwise a browser that had finished one of them would be shown the other's exit, with nothing done."""
    first = make_study(tmp_path / "first", "ibre-basic", text={"consent": CONSENT})
    publish(first, pilot=True)
    second = shutil.copytree(first, tmp_path / "second")
    manifests = [json.loads(publish(study, 1).bundle.read("manifest.json")) for study in (first, second, second)]
    assert manifests[0]["study"] != manifests[1]["study"]
    assert manifests[1]["study"] == manifests[2]["study"]
