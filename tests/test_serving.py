"""What the server of an online study stores, and what it refuses. Every server here listens on loopback."""

import gzip
import json
import logging
import re
import signal
import socket
import subprocess
import sys
import threading
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest
from conftest import edit_study, make_study
from ibre.experiment import InputError, collect, publish, serve, withdraw
from ibre.experiment.task.online.journal_files import served_files
from ibre.experiment.task.online.serving import journal_writer, request_checks, served_bundle
from labs import SHORT, contents
from online_participants import START_MS, as_events, as_lines, bare_bundle, take_part

PUBLIC_URL = "https://Study.Example.org:443/learning"


def ask(port, path, body=None, **headers):
    """Make one request, as a POST if it has a body."""
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return SimpleNamespace(status=response.status, headers=response.headers, body=response.read())
    finally:
        connection.close()


class Client:
    """One run, whose requests are made by hand."""

    def __init__(self, site, recruitment_id="ann"):
        self.site = site
        ticket = json.loads(site.ask("runs", b"").body)
        self.run = ticket["run"]
        self.secret = ticket["secret"]
        self.events = as_events(site.bundle, 1, recruitment_id, site.answers, self.run)
        self.file = site.study / "online" / "journals" / site.bundle.name / f"{self.run}.jsonl"

    def post(self, action, body, **headers):
        return self.site.ask(f"runs/{self.run}/{action}", body, **({"Ibre_Secret": self.secret} | headers))

    def send(self, events):
        return self.post("journal", as_lines(events))

    def claim(self, ranked, version):
        return json.loads(self.post("claim", json.dumps({"ranked": ranked, "version": version})).body)

    def mark(self, place, state):
        return self.post("mark", json.dumps({"place": place, "state": state}))

    def stored(self):
        return [json.loads(line) for line in self.file.read_bytes().split(b"\n") if line]


class Site:
    """A published study with two places, and its server."""

    def __init__(self, study):
        self.study = make_study(study, [SHORT])
        self.bundle = bare_bundle(study, 2)
        self.answers = take_part(self.bundle, 1)[0]
        self.server = serve(study, public_url=PUBLIC_URL, port=0)

    def ask(self, route, body=None, **headers):
        return ask(self.server.port, f"/{self.bundle.name}/api/{route}", body, **headers)

    def get(self, path, **headers):
        return ask(self.server.port, path, **headers)

    def board(self):
        return [(entry["place"], entry["finished"]) for entry in json.loads(self.ask("board").body)["entries"]]

    def restart(self):
        self.server.stop()
        self.server = serve(self.study, port=0)


@pytest.fixture
def site(tmp_path, no_syncs):
    site = Site(tmp_path / "study")
    yield site
    site.server.stop()


@pytest.fixture(scope="module")
def refusing(tmp_path_factory):
    """A site, and a run that has begun on it, for requests that must change nothing."""
    site = Site(tmp_path_factory.mktemp("refusing") / "study")
    client = Client(site)
    client.claim([1], 0)
    client.send(client.events[:3])
    before = contents(site.study)
    yield client
    site.server.stop()
    assert contents(site.study) == before


def test_the_link_leads_to_the_page_with_its_parameters(refusing):
    site = refusing.site
    entry = site.get("/?id=ann&STUDY_ID=7")
    assert entry.headers["Location"] == f"{site.bundle.name}/?id=ann&STUDY_ID=7"
    page = site.get("/" + entry.headers["Location"], Accept_Encoding="gzip")
    assert gzip.decompress(page.body) == b"<p>A study</p>"
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert site.server.link == "https://study.example.org/learning/"


@pytest.mark.parametrize(
    "path",
    [
        "/study.toml",
        "/online/{bundle}.zip",
        "/{bundle}/bundle.json",
        "/{bundle}/runs/1.json",
        "/{bundle}/../runs/1.json",
        "/{bundle}/%2e%2e/%2e%2e/study.toml",
        "/{bundle}/places/",
        "/{bundle}/{run}.jsonl",
        "/{bundle}/api/runs/{run}/journal",
        "/online/journals/{bundle}/{run}.jsonl",
    ],
)
def test_only_public_files_are_served(refusing, path):
    path = path.format(bundle=refusing.site.bundle.name, run=refusing.run)
    assert refusing.site.get(path, Ibre_Secret=refusing.secret).status == 404


@pytest.mark.parametrize("path", ["/learning", "/0123456789ab/?id=ann"])
def test_a_wrong_link_gets_a_sentence_that_a_participant_can_read(refusing, path):
    assert b"There is no study at this address." in refusing.site.get(path).body


def test_the_board_names_nobody(refusing):
    board = json.loads(refusing.site.ask("board").body)
    assert [set(entry) for entry in board["entries"]] == [{"place", "seen", "finished"}]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "study.example.org", "Origin": "https://study.example.org"}, 200),
        ({"Host": "other.example.org"}, 403),
        ({"Origin": "https://other.example.org"}, 403),
        ({"Origin": "http://study.example.org"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(refusing, headers, status):
    assert refusing.site.ask("board", **headers).status == status


@pytest.mark.parametrize("action", ["journal", "claim", "mark"])
def test_a_write_needs_the_runs_own_secret(refusing, action):
    bodies = {
        "journal": as_lines(refusing.events[3:4]),
        "claim": '{"ranked": [2], "version": 1}',
        "mark": '{"place": 1, "state": "freed"}',
    }
    for secret in ("", "\xe9", Client(refusing.site).secret):
        assert refusing.post(action, bodies[action], Ibre_Secret=secret).status == 403


@pytest.mark.parametrize(
    "change",
    [
        {"id": ""},
        {"id": "../ann"},
        {"id": "ann\n"},
        {"id": "a" * 65},
        {"id": 7},
        {"run": "0" * 32},
        {"bundle": "abc"},
        {"place": 3},
        {"n": "3"},
        {"n": -1},
        {"kind": "other"},
        {"address": "1 High Street"},
        {"format": 99},
        {"screen": {"width": 1, "height": 1, "ratio": float("nan"), "px_per_mm": 1, "matched": False}},
    ],
    ids=str,
)
def test_a_malformed_event_is_refused(refusing, change):
    sitting = refusing.events[0] | {"n": 3, "sitting": START_MS + 1}
    assert refusing.send([sitting | change]).status == 400


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff\x00", b"[" * 10_000], ids=["empty", "list", "binary", "nested"])
@pytest.mark.parametrize("action", ["journal", "claim", "mark"])
def test_a_body_that_makes_no_sense_is_refused(refusing, action, body):
    assert refusing.post(action, body).status == 400


def test_a_place_must_exist(refusing):
    assert refusing.mark(3, "active").status == 400
    assert refusing.post("claim", '{"ranked": [], "version": 0}').status == 400


def test_a_large_body_is_refused_before_it_is_sent(refusing):
    assert refusing.post("journal", b"", Content_Length="1000001").status == 413


def test_a_large_body_of_no_stated_length_is_refused(refusing, monkeypatch):
    monkeypatch.setattr(request_checks, "LARGEST_BODY", 1000)
    assert refusing.post("journal", iter([b"\n" * 1001])).status == 413


def test_large_bodies_never_crowd_out_small_ones(refusing, monkeypatch):
    monkeypatch.setattr(request_checks, "LARGE_BODIES_AT_ONCE", 0)
    assert refusing.post("journal", b"", Content_Length="500000").status == 503
    assert refusing.send(refusing.events[:3]).status == 200


def test_a_body_that_never_comes_is_given_up(refusing, monkeypatch):
    monkeypatch.setattr(request_checks, "BODY_WAIT_S", 0.01)
    assert refusing.post("journal", b"", Content_Length="10").status == 408


def test_a_journal_cannot_outgrow_its_limit(refusing, monkeypatch):
    monkeypatch.setattr(journal_writer, "LARGEST_JOURNAL", refusing.file.stat().st_size + 10)
    assert refusing.send(refusing.events[3:4]).status == 413


def test_a_gap_is_refused(refusing):
    assert json.loads(refusing.send(refusing.events[4:]).body) == {"outcome": "gap"}


def test_nothing_about_a_visitor_is_logged(refusing, caplog):
    with caplog.at_level(logging.DEBUG, logger=None):
        refusing.site.get("/?id=ann", X_Forwarded_For="192.0.2.7")
        refusing.site.get("/missing?id=ann")
    assert caplog.text == ""


def test_events_that_are_sent_again_are_stored_once_across_a_restart(site):
    client = Client(site)
    client.send(client.events[:5])
    client.send(client.events[3:8])
    with client.file.open("ab") as file:
        file.write(as_lines(client.events[8:9])[:30])  # A power cut, in the middle of a write.
    site.restart()
    assert client.send(client.events).status == 200
    lines = [line for line in client.file.read_bytes().split(b"\n") if line.endswith(b"}")]
    assert list(map(json.loads, lines)) == client.events
    assert collect(site.study).problems == ()


def test_a_confirmation_waits_for_the_disk_but_others_do_not(site, monkeypatch):
    slow = Client(site)
    other = Client(site, "bob")
    slow.send(slow.events[:1])
    is_syncing = threading.Event()
    may_finish = threading.Event()

    def hold_the_first_sync(descriptor):
        if not is_syncing.is_set():
            is_syncing.set()
            may_finish.wait(60)

    monkeypatch.setattr("os.fsync", hold_the_first_sync)
    replies = []
    sender = threading.Thread(target=lambda: replies.append(slow.send(slow.events[1:2]).status))
    sender.start()
    try:
        assert is_syncing.wait(60)
        assert other.send(other.events[:2]).status == 200
        assert slow.send(slow.events[1:3]).status == 429
        assert replies == []
    finally:
        may_finish.set()
        sender.join()
    assert replies == [200]


def test_a_failed_write_is_not_confirmed(site, monkeypatch):
    client = Client(site)
    client.send(client.events[:2])

    def fail(descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr("os.fsync", fail)
        assert client.send(client.events[2:4]).status == 507
    assert client.send(client.events[2:6]).status == 200
    assert client.stored() == client.events[:6]


def test_simultaneous_claims_get_different_places_and_the_board_outlives_a_restart(site):
    ann, bob, cat = (Client(site, name) for name in ("ann", "bob", "cat"))
    assert ann.claim([1, 2], version=0)["place"] == 1
    assert bob.claim([1, 2], version=0)["place"] == 2
    assert cat.claim([1, 2], version=0) == {"outcome": "stale"}
    assert ann.claim([2], version=2)["place"] == 1  # Her first answer was lost.
    ann.mark(1, "finished")
    ann.mark(1, "active")  # This was held up on its way.
    bob.mark(2, "freed")
    assert cat.claim([2], version=2)["place"] == 2
    site.restart()
    assert sorted(site.board()) == [(1, True), (2, False)]
    assert cat.mark(2, "finished").status == 200


def test_runs_beyond_five_for_each_place_are_turned_away(site):
    *admitted, late = (Client(site) for _ in range(11))
    for client in admitted:
        client.send(client.events[:1])
    site.restart()
    assert json.loads(site.ask("runs", b"").body) == {"outcome": "full"}
    assert json.loads(late.send(late.events[:1]).body) == {"outcome": "full"}
    assert late.claim([1], 0) == {"outcome": "full"}
    assert admitted[0].send(admitted[0].events).status == 200


def test_a_nearly_full_disk_is_kept_for_those_who_have_begun(site, monkeypatch):
    client = Client(site)
    client.claim([1], 0)
    monkeypatch.setattr(served_bundle.shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
    assert json.loads(site.ask("runs", b"").body) == {"outcome": "full"}
    assert client.send(client.events).status == 200


def test_a_new_bundle_is_taken_up_and_the_old_one_is_still_served(site):
    client = Client(site)
    newer = bare_bundle(site.study, 1)
    pilot = bare_bundle(site.study, 1, pilot=True)
    assert site.get("/").headers["Location"] == f"{newer.name}/?"
    assert site.get(f"/{site.bundle.name}/").status == 200
    assert site.get(f"/{pilot.name}/").status == 404
    assert client.send(client.events).status == 200


def test_someone_who_is_erased_in_mid_study_is_stored_no_more(site):
    client = Client(site, "Prolific-42")
    bystander = Client(site, "bob")
    client.send(client.events[:8])
    bystander.send(bystander.events)
    withdraw(site.study, "prolific-42", erase=True)
    assert not client.file.exists()
    assert client.send(client.events[8:9]).status == 200
    site.restart()
    assert client.send(client.events).status == 200
    other_browser = Client(site, "PROLIFIC-42")
    assert other_browser.send(other_browser.events[:2]).status == 200
    assert other_browser.send(other_browser.events[2:]).status == 200
    assert served_files(site.study) == [bystander.file]
    assert collect(site.study).payments["recruitment_id"].tolist() == ["bob"]


def test_an_erasure_in_the_middle_of_a_write_leaves_nothing(site, monkeypatch):
    client = Client(site)
    client.send(client.events[:8])
    append_lines = journal_writer.append_lines

    def erase_first(path, lines):
        withdraw(site.study, "ann", erase=True)
        append_lines(path, lines)

    monkeypatch.setattr(journal_writer, "append_lines", erase_first)
    assert client.send(client.events[8:]).status == 200
    assert served_files(site.study) == []


def test_answers_are_stored_though_a_notebook_changes_its_folder(site, monkeypatch):
    site.server.stop()
    monkeypatch.chdir(site.study.parent)
    site.server = serve(site.study.name, port=0)
    monkeypatch.chdir(site.study)
    client = Client(site)
    client.send(client.events)
    assert client.stored() == client.events


def test_the_server_says_if_an_edit_has_not_been_published(tmp_path):
    study = make_study(tmp_path, [SHORT], text={"consent": "Do you agree?"})
    publish(study, 1)
    edit_study(study, exclusion={"min_accuracy": 0.5})
    with serve(study, port=0) as server:
        assert "edited" not in str(server)
        edit_study(study, text={"consent": "Do you consent?"})
        assert "has been edited since it was published" in str(server)
        publish(study, 1)
        assert "edited" not in str(server)


def test_mistakes_in_starting_get_one_plain_error(site, tmp_path, ibre):
    unpublished = make_study(tmp_path / "unpublished", [SHORT])
    assert "already being served" in ibre("serve", site.study, "--port", 0, fails=True)
    assert "has not been published" in ibre("serve", unpublished, "--port", 0, fails=True)
    assert "is not a study" in ibre("serve", tmp_path, "--port", 0, fails=True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        message = ibre("serve", unpublished, "--port", taken.getsockname()[1], fails=True)
    assert message.endswith("another program is using it. Choose another with --port.")
    for address in ("http://study.example.org", "study.example.org", "https://example.org/?id=1", "https://a:b"):
        with pytest.raises(InputError, match="must be an HTTPS address"):
            serve(unpublished, public_url=address, port=0)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a signal")
def test_the_command_serves_a_pilot_until_ctrl_c(tmp_path):
    study = make_study(tmp_path / "study", [SHORT])
    # A process that a shell began in the background would ignore Ctrl-C.
    start = "import signal; signal.signal(2, signal.default_int_handler); from ibre.cli import main; main()"
    command = [sys.executable, "-c", start, "serve", study, "--pilot", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            printed = ""
            while "Ctrl-C" not in printed and process.poll() is None:
                printed += process.stdout.readline()
            port = int(re.search(r"127\.0\.0\.1:(\d+)", printed)[1])
            page = ask(port, "/").headers["Location"]
            assert "=pilot-" in page
            assert ask(port, f"/{page}").status == 200
        finally:
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=60)
    assert process.returncode == 0
    assert "Stopped." in output
    assert errors == ""
