"""Runs of the simulation on a shelf, and checks of what they leave there."""

import os
import shutil
import zlib

import h5py
import model
import numpy as np
from traces import GENERATION

OLD, NEW = 8, 9  # the steps, and the generations, before and after the commit under test
WAYS = ["foreground", "background"]


def open_shelf(job, shelf, *flags, keep=0, generation=0):
    return job.ask("open", shelf, keep, generation, *flags)


def restored_step(job, answer):
    """The arrays that came back must be those of the step that came back, on every rank."""
    told = answer.told()
    (step,) = {rank.pop("step") for rank in told}
    for name in told[0]:
        digest = sum(rank[name] for rank in told) % 2**64
        assert digest == model.digests(job.cells, step)[name], f"{name} is not of step {step}"
    return step


def resume(job, shelf, *flags, **options):
    open_shelf(job, shelf, *flags, **options).told()
    return restored_step(job, job.ask("restore"))


def step_and_commit(job, *flags, times=1):
    for _ in range(times):
        job.do("advance")
        job.do("commit", *flags)


def create(job, shelf, **options):
    """The next commit writes the field and the mesh, links the table, carries the heirloom and the
    trinket, and has a generation and a linked file to prune."""
    assert resume(job, shelf, **options) == 0
    step_and_commit(job, times=OLD)
    job.do("close")
    return shelf


def copy(template, shelf):
    """Shares the files where it can, because no published file is ever written to."""
    shutil.rmtree(shelf, ignore_errors=True)
    can_share = template.stat().st_dev == shelf.parent.stat().st_dev
    method = os.link if can_share else shutil.copyfile
    return shutil.copytree(template, shelf, symlinks=True, copy_function=method)


def fingerprint(shelf):
    """Of every name and every byte, except who signed the lock."""

    def contents(path):
        if path.is_symlink():
            return os.readlink(path)
        return path.is_file() and path.name != ".lock" and zlib.crc32(path.read_bytes())

    return frozenset((path, contents(path)) for path in shelf.rglob("*"))


def generations(shelf):
    return sorted(int(name[:-3]) for name in os.listdir(shelf) if GENERATION.fullmatch(name))


def generation_path(shelf, number):
    return shelf / f"{number:08}.h5"


def inspected_step(job, answer):
    for told in answer.told():
        assert told == model.digests(job.cells, told["step"])
    return told["step"]


def assert_whole(reader, shelf):
    """Every generation verifies and is all of one step. Gives the step that a restore finds."""
    for number in generations(shelf):
        open_shelf(reader, shelf, "read_only", generation=number).told()
        newest = inspected_step(reader, reader.ask("inspect"))
        reader.do("close")
    assert resume(reader, shelf, "read_only") == newest
    reader.do("close")
    assert reader.take("stderr") == ""
    latest = shelf / "latest.h5"
    assert latest.exists() == latest.is_symlink(), "latest.h5 dangles"
    return newest


def assert_h5py_reads(path, cells, step):
    with h5py.File(path) as file:
        for name, values in model.contents(cells, step).items():
            assert np.array_equal(file[name][()], values), f"{name} is not of step {step}"


def linked_files(path):
    """Those that a generation links, and their spares."""
    with h5py.File(path) as file:
        copies = file[".stowage/links"][()].reshape(-1, 2).tolist()
    return {f"linked/{number:08}-{identity:016x}.h5" for number, identity in copies if number}


def file_of(path, name):
    with h5py.File(path) as file:
        link = file.get(name, getlink=True)
    return path.parent / link.filename if isinstance(link, h5py.ExternalLink) else path


def assert_tidy(shelf, pinned=(), keep=2, latest=True):
    """The directory holds the kept and the pinned generations, what they link, and no more."""
    numbers = generations(shelf)
    assert set(numbers) == {*range(numbers[-1] - keep + 1, numbers[-1] + 1), *pinned}
    paths = [generation_path(shelf, number) for number in numbers]
    needed = {path.name for path in paths}.union(*map(linked_files, paths))
    needed |= {"linked", *(f"{number:08}.pin" for number in pinned)}
    if latest:
        assert os.readlink(shelf / "latest.h5") == paths[-1].name
        needed.add("latest.h5")
    assert {str(path.relative_to(shelf)) for path in shelf.rglob("*")} == needed


def assert_next_run_tidies(job, shelf, step, pinned=()):
    assert resume(job, shelf) == step
    step_and_commit(job)
    job.do("close")
    assert job.take("stderr") == ""
    assert_tidy(shelf, pinned)
    assert_h5py_reads(shelf / "latest.h5", job.cells, step + 1)
