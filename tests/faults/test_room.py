"""A nearly full disk, or a quota, never stops commits for good. Runs under `with_mounts`."""

import errno
import os
import shutil

import h5py
import numpy as np
import pytest
import shelves
from programs import BUILD, run
from puppets import IO
from shelves import NEW, OLD, WAYS

STOWAGE = BUILD / "bin/stowage"
CRAMPED = 1 << 16  # a generation takes four times that

needs_command = pytest.mark.skipif(not STOWAGE.exists(), reason="the command was not built")


@pytest.fixture
def disk(template, shelf):
    """It has a shelf of two generations, and no room for a third."""
    assert os.environ.get("STOW_TEST_OWN_MOUNTS"), "this would change the machine's real mounts"
    run("mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", shelf.parent)
    shelves.copy(template, shelf)
    (shelf.parent / "filler").write_bytes(bytes(shutil.disk_usage(shelf).free - CRAMPED))
    yield shelf.parent
    run("umount", "--lazy", shelf.parent)


def damage(shelf, number):
    path = shelves.generation_path(shelf, number)
    with h5py.File(path) as file:
        offset = file["field"].id.get_offset()
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(b"spoilt!!")


@pytest.fixture(params=["alone", "pair"])
def team(request):
    started = request.getfixturevalue("job" if request.param == "alone" else "pair")
    yield started
    started.ask("close")
    started.take("stderr")


@pytest.mark.parametrize("way", WAYS)
def test_commits_go_on_with_room_for_only_those_that_are_kept(way, disk, shelf, team):
    assert shelves.resume(team, shelf) == OLD
    shelves.step_and_commit(team, way, times=3)
    team.do("close")
    assert "short of room" in team.take("stderr")
    assert shelves.assert_whole(team, shelf) == OLD + 3
    shelves.assert_tidy(shelf)
    shelves.assert_h5py_reads(shelf / "latest.h5", team.cells, OLD + 3)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("damaged", [OLD - 1, OLD])
def test_a_damaged_generation_gives_up_its_room(way, damaged, disk, shelf, team):
    damage(shelf, damaged)
    intact = 2 * OLD - 1 - damaged
    assert shelves.resume(team, shelf) == intact
    shelves.step_and_commit(team, way)
    team.do("close")
    assert shelves.generations(shelf) == [intact, NEW]
    shelves.assert_h5py_reads(shelf / "latest.h5", team.cells, intact + 1)


@pytest.mark.parametrize("way", WAYS)
def test_the_last_intact_generation_is_not_given_up_for_room(way, disk, shelf, job):
    assert shelves.resume(job, shelf) == OLD
    damage(shelf, OLD)
    job.do("advance")
    job.ask("commit", way).assert_refused(IO, os.strerror(errno.ENOSPC))
    job.do("close")
    assert shelves.resume(job, shelf) == OLD - 1
    shelves.step_and_commit(job, way)
    shelves.assert_h5py_reads(shelf / "latest.h5", job.cells, OLD)


@pytest.mark.parametrize(
    "way, call",
    [
        ("foreground", "create"),
        ("foreground", "write*"),
        ("foreground", "sync"),
        ("background", "sync"),
    ],
)
def test_a_quota_makes_a_commit_give_up_the_older_generation(way, call, template, shelf, pair):
    """A quota does not show as a lack of room. It may strike as late as the sync."""
    shelves.copy(template, shelf)
    assert shelves.resume(pair, shelf) == OLD
    pair.watch(shelf, f"fail={errno.EDQUOT} {call} .draft-* 1", ranks=[0])
    shelves.step_and_commit(pair, way, "spoil")
    trace = pair.trace()
    pair.do("close")
    assert "short of room" in pair.take("stderr")
    pruned = next(i for i, made in enumerate(trace) if made.prunes())
    assert not any(made.publishes() for made in trace[:pruned])
    assert shelves.assert_whole(pair, shelf) == NEW
    shelves.assert_tidy(shelf)


@pytest.mark.parametrize("way", WAYS)
def test_a_quota_that_never_lifts_leaves_the_newest(way, template, shelf, job):
    shelves.copy(template, shelf)
    assert shelves.resume(job, shelf) == OLD
    job.watch(shelf, f"fail={errno.EDQUOT} write* .draft-* 0")
    for _ in range(2):
        job.ask("commit", way).assert_refused(IO, os.strerror(errno.EDQUOT))
    job.do("close")
    job.take("stderr")
    assert shelves.assert_whole(job, shelf) == OLD


@pytest.mark.parametrize("way", WAYS)
def test_deleting_stops_when_it_does_not_help(way, shelf, job):
    shelves.create(job, shelf, keep=OLD)
    assert shelves.resume(job, shelf) == OLD
    job.watch(shelf, f"fail={errno.EDQUOT} write* .draft-* 0")
    for _ in range(3):
        job.ask("commit", way).assert_refused(IO, os.strerror(errno.EDQUOT))
    job.do("close")
    job.take("stderr")
    assert len(shelves.generations(shelf)) >= OLD - 2


def test_a_failed_commit_that_deleted_the_damaged_newest_leaves_a_shelf_that_opens(
    template, shelf, job
):
    shutil.copytree(template, shelf, symlinks=True)
    damage(shelf, OLD)
    assert shelves.resume(job, shelf) == OLD - 1
    job.watch(shelf, f"fail={errno.EDQUOT} write* .draft-* 0")
    job.ask("commit", "foreground").assert_refused(IO, os.strerror(errno.EDQUOT))
    job.do("close")
    job.take("stderr")
    assert shelves.generations(shelf) == [OLD - 1]
    assert shelves.assert_whole(job, shelf) == OLD - 1


@needs_command
def test_a_carried_array_goes_without_its_spare_rather_than_stop_commits(
    disk, shelf, tmp_path_factory
):
    sources, mesh = tmp_path_factory.mktemp("source"), np.arange(200_000.0)
    shutil.rmtree(shelf)
    (disk / "filler").unlink()
    np.save(sources / "mesh.npy", mesh)
    np.save(sources / "step.npy", 0)
    for name in "mesh", "step":
        run(STOWAGE, "import", shelf, sources / f"{name}.npy")
    run(STOWAGE, "prune", shelf, "--keep", 1)
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(shelf).free - 4 * CRAMPED))
    for step in range(1, 4):
        np.save(sources / "step.npy", step)
        run(STOWAGE, "import", shelf, sources / "step.npy")
    run(STOWAGE, "verify", shelf)
    with h5py.File(shelf / "latest.h5") as file:
        assert file["step"][()] == 3 and np.array_equal(file["mesh"], mesh)


@needs_command
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("generations", [2, 3])
def test_a_large_run_makes_room_while_it_reads_back(
    way, generations, disk, shelf, team, tmp_path_factory
):
    """Its pruning lags behind, so even room for three is not enough for commits back to back."""
    source = tmp_path_factory.mktemp("source") / "many.h5"
    with h5py.File(source, "w") as file:
        file.update({f"number{i}": i for i in range(64)})
    (disk / "filler").unlink()
    run(STOWAGE, "import", shelf, source)
    assert shelves.resume(team, shelf) == OLD
    for _ in range(3):  # until the generations are all of one size
        team.do("commit")
    team.do("close")
    room = (generations - 2) * (shelf / "latest.h5").stat().st_size + CRAMPED
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(shelf).free - room))
    assert shelves.resume(team, shelf) == OLD
    shelves.step_and_commit(team, way, "leave", times=3)
    team.do("close")
    shelves.assert_tidy(shelf)
    shelves.assert_h5py_reads(shelf / "latest.h5", team.cells, OLD + 3)


@needs_command
def test_an_import_makes_room_as_a_commit_does(disk, shelf, tmp_path_factory):
    source, values = tmp_path_factory.mktemp("source") / "field.npy", np.arange(20_000.0)
    np.save(source, values)
    run(STOWAGE, "import", shelf, source)
    assert shelves.generations(shelf) == [OLD, NEW]
    with h5py.File(shelf / "latest.h5") as file:
        assert np.array_equal(file["field"], values)


@needs_command
def test_an_import_that_cannot_fit_is_refused_and_costs_nothing(disk, shelf, tmp_path_factory):
    source, before = tmp_path_factory.mktemp("source") / "vast.h5", shelves.fingerprint(shelf)
    with h5py.File(source, "w") as file:
        file.create_dataset("vast", (1 << 36,), "i4", chunks=(1024,))
    assert "it needs" in run(STOWAGE, "import", shelf, source, status=1).stderr
    assert shelves.fingerprint(shelf) == before
