"""A disk that is really full, and one that is really read-only. Runs under `with_mounts`."""

import errno
import os
import shutil

import pytest
import shelves
from model import MANY_CELLS
from programs import run
from puppets import IO, OK, Job, Killed
from shelves import NEW, OLD, WAYS

PAGE = os.sysconf("SC_PAGESIZE")


@pytest.fixture
def disk(shelf):
    assert os.environ.get("STOW_TEST_OWN_MOUNTS"), "this would change the machine's real mounts"
    run("mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", shelf.parent)
    yield shelf.parent
    run("umount", "--lazy", shelf.parent)


def leave_room(disk, room):
    filler = disk / "filler"
    filler.unlink(missing_ok=True)
    with open(filler, "w") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(disk).free - room)


def copy_pinned(template, shelf):
    """So that no generation can make room."""
    shelves.copy(template, shelf)
    (shelf / f"{OLD - 1:08}.pin").touch()


def assert_no_room(answer, shelf):
    answer.assert_refused(IO, f"{shelf}/", os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("way", WAYS)
def test_commits_fail_cleanly_until_there_is_room(way, disk, template, shelf, job, reader):
    copy_pinned(template, shelf)
    assert shelves.resume(job, shelf) == OLD
    job.do("advance")
    for room in range(0, 1 << 22, 5 * PAGE):
        leave_room(disk, room)
        answer = job.ask("commit", way, "pinned")
        if answer.status == OK:
            break
        assert_no_room(answer, shelf)
        assert shutil.disk_usage(disk).free == room
        assert shelves.assert_whole(reader, shelf) == OLD
    job.do("close")
    assert room > 8 * job.cells  # the field; the mesh goes without its spare
    assert shelves.assert_whole(reader, shelf) == NEW
    shelves.assert_tidy(shelf, [OLD - 1, NEW])


@pytest.mark.parametrize("way", WAYS)
def test_a_full_disk_fails_all_ranks_alike(way, disk, large_template, shelf, large_reader):
    copy_pinned(large_template, shelf)
    with Job(3, cells=MANY_CELLS) as team:
        assert shelves.resume(team, shelf) == OLD
        team.do("advance")
        for room in (0, 8 * PAGE, 8 * MANY_CELLS // PAGE * PAGE):
            leave_room(disk, room)
            assert_no_room(team.ask("commit", way), shelf)
            assert shutil.disk_usage(disk).free == room
        assert shelves.assert_whole(large_reader, shelf) == OLD
        (disk / "filler").unlink()
        team.do("commit", way)
    assert shelves.assert_whole(large_reader, shelf) == NEW
    shelves.assert_tidy(shelf, [OLD - 1])


def test_a_job_restarts_from_a_disk_with_no_room_at_all(disk, template, shelf, job):
    shelves.copy(template, shelf)
    leave_room(disk, 0)
    assert shelves.resume(job, shelf) == OLD


@pytest.mark.parametrize("way", WAYS)
def test_a_killed_jobs_draft_makes_room_for_the_next_commit(way, disk, template, shelf, job):
    shelves.copy(template, shelf)
    with Job() as victim:
        assert shelves.resume(victim, shelf) == OLD
        victim.watch(shelf, "kill link * 1")
        with pytest.raises(Killed):
            shelves.step_and_commit(victim, way)
    leave_room(disk, 8 * PAGE)
    assert shelves.resume(job, shelf) == OLD
    shelves.step_and_commit(job, way)
    job.do("close")
    shelves.assert_tidy(shelf)
    shelves.assert_h5py_reads(shelf / "latest.h5", job.cells, NEW)


def test_a_read_only_directory_can_be_read_but_not_opened_for_writing(disk, template, shelf, job):
    shelves.copy(template, shelf)
    run("mount", "-o", "remount,bind,ro", disk)
    cause = os.strerror(errno.EROFS)
    for path in (shelf, disk / "new.shelf"):
        shelves.open_shelf(job, path).assert_refused(IO, path, cause)
    assert shelves.assert_whole(job, shelf) == OLD
    with Job(2) as team:
        shelves.open_shelf(team, shelf).assert_refused(IO, shelf, cause)
        assert shelves.resume(team, shelf, "read_only") == OLD


@pytest.mark.parametrize("way", WAYS)
def test_a_writer_keeps_its_directory_when_another_is_mounted_over_it(
    way, disk, template, shelf, job
):
    shelves.copy(template, shelf)
    assert shelves.resume(job, shelf) == OLD
    job.do("advance")
    run("mount", "-t", "tmpfs", "tmpfs", shelf)
    job.do("commit", way)
    job.do("close")
    assert os.listdir(shelf) == []
    run("umount", shelf)
    assert shelves.assert_whole(job, shelf) == NEW
