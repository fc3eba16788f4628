import os
import sys

import pytest

from rlcore.errors import InputError
from rlcore.support.saving import check_destination, save, saving, saving_text


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


def test_a_rerun_replaces_its_own_output_even_after_a_move(folder):
    save(folder / "a.txt", "first")
    (folder / "a.txt").rename(folder / "b.txt")
    with saving_text(folder / "b.txt") as file:
        file.write("γ\n")
    assert (folder / "b.txt").read_bytes() == "γ\n".encode()
    assert os.listdir(folder) == ["b.txt"]


@pytest.mark.parametrize("ours_at_first", [False, True])
def test_what_a_person_wrote_or_edited_is_not_replaced(folder, ours_at_first):
    path = folder / "ice.txt"
    if ours_at_first:
        save(path, "a trace")
    path.write_text("S..G")
    for attempt in (check_destination, lambda path: save(path, "a trace")):
        with pytest.raises(InputError, match="ice.txt will not be written over"):
            attempt(path)
    assert path.read_text() == "S..G"


def test_an_edit_made_during_a_long_run_is_kept(folder):
    with pytest.raises(InputError, match="written over"), saving(folder / "a.txt"):
        (folder / "a.txt").write_text("notes")
    assert [path.read_text() for path in folder.iterdir()] == ["notes"]


@pytest.mark.parametrize("error", [KeyboardInterrupt, FileNotFoundError])
def test_a_failed_block_leaves_the_old_file_and_its_own_error(folder, error):
    save(folder / "a.txt", "old")
    with pytest.raises(error), saving_text(folder / "a.txt") as file:
        file.write("half")
        raise error
    assert [path.read_text() for path in folder.iterdir()] == ["old"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("size", [2000, 100_000])  # noticed on closing, and on writing
def test_running_out_of_room_leaves_the_old_file(folder, size):
    import resource

    save(folder / "a.txt", "old")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        with pytest.raises(InputError, match="Free some"), saving_text(folder / "a.txt") as file:
            file.write("x" * size)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [path.read_text() for path in folder.iterdir()] == ["old"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links, modes and devices")
def test_links_modes_and_devices_stay_what_they_are(folder):
    save(folder / "a.txt", "old")
    (folder / "a.txt").chmod(0o600)
    (folder / "link").symlink_to("a.txt")
    save(folder / "link", "new")
    assert (folder / "a.txt").read_text() == "new"
    assert (folder / "a.txt").stat().st_mode & 0o777 == 0o600
    os.mkfifo(folder / "pipe")
    reader = os.open(folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    save(folder / "pipe", "through")
    assert os.read(reader, 100) == b"through"
    os.close(reader)
