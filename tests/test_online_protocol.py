"""The player's own journal, transport and board, run in Node and in Chromium against a real server on loopback."""

import json
from collections import Counter

import pandas as pd
import pytest
from browser import Visitor, online_study, published
from browser import chromium as chromium
from conftest import make_study
from ibre.experiment import collect, serve
from ibre.experiment.task.online.journal_files import served_files
from labs import SHORT
from online_participants import bare_bundle, browser_job, start_browsers, take_part

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_syncs")]
PEOPLE = 5
FAULTS = ["reload", "closed tab", "lost connection", "lost confirmation", "restart"]


def result_of(job, on_restart=None):
    with start_browsers(job) as browsers:
        try:
            while (line := browsers.stdout.readline()) == "restart\n":
                on_restart()
        finally:
            browsers.kill()
    return json.loads(line)


def under_faults(study, faults, seed):
    bundle = bare_bundle(make_study(study, [SHORT]), PEOPLE)
    with serve(study, port=0) as server:

        def restart():
            server.stop()
            server.start()

        job = browser_job(bundle, server.url, task="faults", people=PEOPLE, faults=faults, seed=seed)
        result = result_of(job, restart)
    assert result["struck"] == Counter(faults)
    assert [person["left"]["events"] for person in result["people"]] == [[]] * PEOPLE
    summary = collect(study)
    assert summary.problems == ()
    assert summary.new == PEOPLE
    participants = summary.payments.set_index("recruitment_id")["participant"]
    for number, person in enumerate(result["people"]):
        (file,) = (study / "data").glob(f"{participants[f'person-{number}']}_*.csv")
        given = take_part(bundle, person["place"], seed=person["place"])[1].rows
        stored = pd.read_csv(file)[["trial", "response", "rt_ms"]]
        assert stored.to_numpy().tolist() == [[row[name] for name in stored] for row in given]
    return [person["place"] for person in result["people"]]


def test_every_answer_arrives_once_under_50_faults(tmp_path):
    under_faults(tmp_path, 10 * FAULTS, seed=1)
    for journal in served_files(tmp_path):
        numbers = [json.loads(line)["n"] for line in journal.read_bytes().split(b"\n") if line]
        assert numbers == list(range(len(numbers)))


def test_runs_finish_though_crashes_take_the_end_of_local_storage(tmp_path):
    places = under_faults(tmp_path, 10 * ["browser crash", "lost confirmation"], seed=2)
    assert sorted(places) == [1, 2, 3, 4, 5]


def test_someone_who_has_begun_stays_on_their_bundle_and_a_newcomer_gets_the_latest(chromium, tmp_path):
    old = online_study(tmp_path, [SHORT])
    with serve(tmp_path, port=0) as server, Visitor(chromium, f"{server.url}?id=early") as visitor:
        visitor.begin()
        visitor.sees("Do you agree to take part?")
        new = published(tmp_path)
        visitor.page.goto(visitor.link, wait_until="commit")
        visitor.page.wait_for_url(f"{server.url}{old.name}/?id=early")
        assert f"{server.url}{new.name}/?id=early" in visitor.requests
        visitor.page.goto(f"{server.url}{old.name}/?id=late", wait_until="commit")
        visitor.page.wait_for_url(f"{server.url}{new.name}/?id=late")
    assert visitor.errors == []


def test_places_are_ranked_by_finishers_and_then_by_silence():
    def entry(place, silent_minutes, finished=False):
        return {"place": place, "seen": -60_000 * silent_minutes, "finished": finished}

    entries = [entry(1, 30, finished=True), entry(2, 1), entry(3, 9), entry(5, 10), entry(6, 40), entry(6, 2)]
    assert result_of({"task": "rank", "places": 7, "entries": entries}) == [4, 5, 7, 3, 6, 2]
    assert result_of({"task": "rank", "places": 1, "entries": entries}) == [1]


def test_the_board_gives_dropouts_places_to_others_where_a_counter_does_not():
    dropout = [0.1, 0.55] * 30
    results = result_of({"task": "balance", "dropout": dropout, "studies": 10})

    def mean_difference(studies):
        return sum(abs(sum(1 if place % 2 else -1 for place in study["finishers"])) for study in studies) / len(studies)

    assert mean_difference(results["board"]) <= 2
    assert mean_difference(results["counter"]) > 10
