"""Runs of the simulation on a shelf, and checks of what they leave there."""

import os
import shutil

import h5py
import model
import numpy as np
from traces import GENERATION

OLD, NEW = 3, 4  # the steps, and the generations, before and after the commit under test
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
    shutil.rmtree(shelf, ignore_errors=True)
    return shutil.copytree(template, shelf, symlinks=True)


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
    with h5py.File(path) as file:
        links = [file.get(name, getlink=True) for name in file]
    return {link.filename for link in links if isinstance(link, h5py.ExternalLink)}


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
