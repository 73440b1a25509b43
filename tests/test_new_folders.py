"""Only one command at a time fills a new folder, and its lock leaves nothing behind."""

from contextlib import ExitStack, suppress

import pytest
from ibre.experiment import InputError
from ibre.experiment.study.new_folders import new_folder


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """Stands for the system's temporary folder."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return folder


def test_no_lock_file_is_left_after_success_or_failure(tmp_path, temporary):
    with new_folder(tmp_path / "made"):
        assert len(list(temporary.iterdir())) == 1
    with suppress(KeyboardInterrupt), new_folder(tmp_path / "stopped"):
        raise KeyboardInterrupt
    assert list(temporary.iterdir()) == []


def test_a_command_that_is_refused_does_not_free_the_folder_for_a_third(tmp_path, temporary):
    with new_folder(tmp_path / "new"):
        for _ in range(2):
            with pytest.raises(InputError, match="Another ibre command"), new_folder(tmp_path / "new"):
                pass


def test_a_command_cannot_take_a_lock_file_that_was_deleted_after_it_opened_it(tmp_path, temporary, monkeypatch):
    """The first command ends, and a third begins, just as the second is about to lock the first one's file."""
    fcntl = pytest.importorskip("fcntl", reason="Windows deletes no file that is open")
    with ExitStack() as first, ExitStack() as third:
        first.enter_context(new_folder(tmp_path / "new"))
        flock = fcntl.flock

        def overtaken(descriptor, operation):
            monkeypatch.setattr(fcntl, "flock", flock)
            first.close()
            third.enter_context(new_folder(tmp_path / "new"))
            flock(descriptor, operation)

        monkeypatch.setattr(fcntl, "flock", overtaken)
        with pytest.raises(InputError, match="Another ibre command"), new_folder(tmp_path / "new"):
            pass
        assert fcntl.flock is flock


def test_the_lock_file_is_gone_before_another_command_could_lock_it(tmp_path, temporary, monkeypatch):
    fcntl = pytest.importorskip("fcntl", reason="Windows deletes no file that is open")
    files_at_release = []
    with new_folder(tmp_path / "new"):
        monkeypatch.setattr(fcntl, "flock", lambda *_: files_at_release.append(list(temporary.iterdir())))
    assert files_at_release == [[]]
