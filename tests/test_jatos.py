"""The JATOS route: the study archive, and sessions in real Chromium against a stand-in for JATOS."""

import json
import time

import pytest
from browser import CONSENT, AtBrowser, Visitor, assert_same_rows, at_random, collected, online_study
from browser import chromium as chromium
from conftest import make_study
from desktop import until
from ibre.experiment.task.online.bundle import bundles_in
from ibre.experiment.task.online.collecting.collection import collect
from ibre.experiment.task.online.jatos_archive import write_archive
from jatos_stand_in import JatosStandIn, read_study_archive
from studies import shortened

SHORT = shortened("ibre-basic", every={"blocks": 1})
HURRY_THE_BOARD = """() => {
  const wait = setTimeout;
  window.setTimeout = (action, ms, ...rest) => wait(action, ms === 20_000 ? 300 : ms, ...rest);
}"""


def hosted(folder, designs=(SHORT,), people=1):
    """Publish a study, and import it into a stand-in. Return the bundle and the stand-in."""
    bundle = online_study(folder, list(designs), people)
    write_archive(bundle, folder.name, folder / "study.jzip")
    return bundle, JatosStandIn(folder / "study.jzip")


def collect_from(jatos, folder):
    summary = collect(folder, jatos.export(folder / "results.zip"))
    assert summary.problems == ()
    return summary


def held_places(jatos):
    return sorted((entry["place"], entry["finished"]) for entry in jatos.session.values())


# The archive


@pytest.mark.slow
def test_each_publication_is_a_new_study_with_only_public_files(ibre, tmp_path, monkeypatch):
    folder = tmp_path / "Tom & <b>Jo's"
    first = online_study(folder, [SHORT])
    write_archive(first, folder.name, tmp_path / "first.jzip")
    monkeypatch.chdir(folder)
    output = ibre("publish", ".", "--people", 2, "--out", "second.JZIP")
    assert "Import second.JZIP into JATOS" in output
    assert "ibre serve" not in output

    (second,) = [bundle for bundle in bundles_in(folder) if bundle.name != first.name]
    study, files = read_study_archive(folder / "second.JZIP")
    assert study["title"] == f"Tom  bJos ({second.name})"
    assert set(files) == set(second.files)
    assert json.loads(files["manifest.json"])["transport"] == "jatos"
    assert not any(second.key.encode() in content for content in files.values())

    names = []
    for properties in (study, read_study_archive(tmp_path / "first.jzip")[0]):
        parts = (properties, *properties["componentList"], *properties["batchList"])
        names += [properties["dirName"], *(part["uuid"] for part in parts)]
    assert len(set(names)) == 8


@pytest.mark.parametrize(
    ("out", "message"),
    [("study.zip", "--out study.jzip"), ("taken.jzip", "already exists"), ("nowhere/study.jzip", "no folder")],
)
def test_a_bad_path_is_refused_before_anything_is_published(ibre, tmp_path, out, message):
    folder = make_study(tmp_path / "study", "medin1988", text={"consent": CONSENT})
    (tmp_path / "taken.jzip").write_text("Another study")
    assert message in ibre("publish", folder, "--people", 1, "--out", tmp_path / out, fails=True)
    assert bundles_in(folder) == []
    assert (tmp_path / "taken.jzip").read_text() == "Another study"


# Sessions


class Troubled(AtBrowser):
    """Meets each way in which an append can go wrong, a reload, a copy of the tab, and a closed tab."""

    def __init__(self, visitor, bundle, folder, jatos, place):
        super().__init__(visitor, bundle, folder, at_random(), place=place)
        self.jatos = jatos
        self.faults = {3: self.spoil_appends, 20: self.reload, 30: self.copy_tab, 45: self.close_tab}

    def choose(self, trial):
        if trial.number in self.faults:
            self.await_trial(trial, "before a fault")
            self.faults.pop(trial.number)()
        return super().choose(trial)

    def spoil_appends(self):
        """Each fault but the last leads to another try, so all of them happen even if there is one answer to send."""
        self.jatos.append_faults.extend(["drop", "lose confirmation", "drop", "duplicate"])

    def reload(self):
        until(lambda: not self.jatos.append_faults)
        self.visitor.page.reload()
        self.resume()

    def copy_tab(self):
        copy = self.visitor.context.new_page()
        copy.goto(self.visitor.page.url)
        copy.get_by_text("already open in another tab").wait_for()
        copy.close()

    def close_tab(self):
        """The answers since the copy must have arrived, and the link then begins a new study result."""
        (result,) = self.jatos.results.values()
        last_event = self.visitor.page.evaluate("keptJournal().events.at(-1).n")
        until(lambda: f'"n":{last_event},'.encode() in result.data[-1], seconds=30)
        self.visitor.page.close()
        self.visitor.page = self.visitor.new_tab()
        self.resume()
        self.spoil_appends()  # These are not sent again at a later sitting.


@pytest.mark.slow
def test_a_troubled_session_goes_from_the_link_to_the_analysis(chromium, ibre, tmp_path):
    folder = tmp_path / "study"
    bundle, jatos = hosted(folder, ["allergist-blocking"], people=2)
    jatos.rival_entries.append({"place": 1, "seen": 1000 * time.time(), "finished": False})
    with jatos, Visitor(chromium, jatos.link(id="Recruit-77")) as visitor:
        lab = Troubled(visitor, bundle, folder, jatos, place=2)
        lab.take_part()
        assert visitor.exit_link() == "https://recruiter.invalid/completed?who=Recruit-77"
        assert visitor.errors == []
        assert [url for url in visitor.requests if not url.startswith(("blob:", jatos.url))] == []

    assert lab.faults == {}
    assert not jatos.append_faults
    assert jatos.refused_patches == 1
    assert held_places(jatos) == [(1, False), (2, True)]
    assert [result.state for result in jatos.results.values()] == ["STARTED", "FINISHED"]

    archive = jatos.export(tmp_path / "results.zip")
    assert "Collected 1 new run" in ibre("collect", folder, archive)
    rows, run = collected(folder)
    assert run["status"] == "complete"
    assert len(run["sittings"]) == 3
    assert_same_rows(rows, lab.state.rows, may_differ=["sitting"])
    ibre("analyse", folder, "--out", tmp_path / "analysis")
    assert "recruit-77" not in (tmp_path / "analysis" / "report.html").read_text("utf-8").lower()

    first_event = json.loads(next(iter(jatos.results.values())).data[0].strip().splitlines()[0])
    assert first_event["run"] not in json.dumps(jatos.session)
    assert "Recruit-77" not in json.dumps(jatos.session)


@pytest.mark.slow
def test_a_refusal_stores_one_line_and_gives_its_place_back(chromium, tmp_path):
    bundle, jatos = hosted(tmp_path)
    with jatos, Visitor(chromium, jatos.link(id="a")) as visitor:
        AtBrowser(visitor, bundle, tmp_path, answer=None, presses=[1, 0]).take_part()
        assert visitor.exit_link() == "https://recruiter.invalid/declined?who=a"

    assert jatos.version > 1
    assert jatos.session == {}
    (result,) = jatos.results.values()
    (line,) = b"".join(result.data).strip().splitlines()
    assert json.loads(line)["kind"] == "declined"
    assert collect_from(jatos, tmp_path).payments["outcome"].tolist() == ["declined"]


@pytest.mark.slow
def test_a_researchers_run_needs_no_id_and_is_a_pilot(chromium, tmp_path):
    bundle, jatos = hosted(tmp_path)
    with jatos, Visitor(chromium, jatos.link("Jatos")) as visitor:
        AtBrowser(visitor, bundle, tmp_path, at_random()).take_part()
        visitor.sees("Your answers have been saved.")
        with Visitor(chromium, jatos.link()) as stranger:
            stranger.sees("This link is not complete.")

    assert jatos.session == {}
    assert "Pilots, which analyses leave out: 1." in collect_from(jatos, tmp_path).notes


@pytest.mark.slow
def test_blocked_websockets_and_a_full_result_lose_nothing(chromium, tmp_path):
    bundle, jatos = hosted(tmp_path)
    jatos.refuses_channels = True
    jatos.largest_result = 1000
    with jatos, Visitor(chromium, jatos.link(id="a")) as visitor:
        visitor.page.evaluate(HURRY_THE_BOARD)
        lab_rows = AtBrowser(visitor, bundle, tmp_path, at_random()).take_part()
        visitor.until("() => /Saving|have not reached/.test(document.body.innerText)")
        (result,) = jatos.results.values()
        assert result.state == "STARTED"
        jatos.largest_result = 5_000_000
        visitor.exit_link()

    assert json.loads(result.data[0].strip().splitlines()[0])["at_random"] is True
    collect_from(jatos, tmp_path)
    assert_same_rows(collected(tmp_path)[0], lab_rows)


CLAIM_WITH_A_WRONG_CLOCK = """async () => {
  const rightTime = Date.now;
  Date.now = () => rightTime() + 86_400_000;
  const { connect } = await import("./transport.js");
  const transport = await connect({ transport: "jatos", id_parameter: "id" });
  const [first, second] = [await transport.newTicket(), await transport.newTicket()];
  const { entries, version } = await transport.readBoard();
  return [
    entries,
    await transport.claim(first, [1, 2], version),
    await transport.claim(second, [1, 2], version),
    await transport.claim(first, [2], (await transport.readBoard()).version),
  ];
}"""


@pytest.mark.slow
def test_a_run_holds_one_place_by_the_servers_clock(chromium, tmp_path):
    _, jatos = hosted(tmp_path)
    jatos.assets["index.html"] = b"<!doctype html>"
    jatos.session["junk"] = None  # Any participant can write to the batch session.
    with jatos, Visitor(chromium, jatos.link(id="a")) as visitor:
        assert visitor.page.evaluate(CLAIM_WITH_A_WRONG_CLOCK) == [[], 1, "stale", 1]

    del jatos.session["junk"]
    (entry,) = jatos.session.values()
    assert entry["seen"] / 1000 == pytest.approx(time.time(), abs=3600)
