"""Every system call of a local commit in turn fails, or is its last."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest
import shelves
import traces
from puppets import IO, OK, Job, Killed
from shelves import OLD
from sweeps import QUICK_SYNC, assert_struck, faults_of, naming, sample, thinned

# The first commit of a run creates its files, and the third is the first to write over some.
EARLIER = [0, 2]


@pytest.fixture(params=["disk", "memory"])
def shelf(request, tmp_path):
    """The local directory lies inside it. Files in memory are mapped."""
    parent = tmp_path if request.param == "disk" else Path(tempfile.mkdtemp(dir="/dev/shm"))
    yield parent.resolve() / "run.shelf"
    shutil.rmtree(parent)


def commit(job, template, shelf, earlier, *rules):
    shelves.copy(template, shelf)
    assert shelves.resume(job, shelf, "local") == OLD
    job.watch(shelf, QUICK_SYNC)
    shelves.step_and_commit(job, "local", times=earlier)
    job.do("advance")
    job.watch(shelf, *rules, QUICK_SYNC, ranks=[0])
    return job.ask("commit", "local")


def rehearse(job, template, shelf, earlier):
    commit(job, template, shelf, earlier).told()
    targets = traces.targets(job.trace())
    job.do("close")
    assert any(".piece." in target.file for target in targets)
    assert any(target.name == "sync" and target.file.startswith("local.") for target in targets)
    return thinned(targets)


def resume_and_finish(reader, shelf):
    step = shelves.resume(reader, shelf, "local")
    shelves.step_and_commit(reader, "local")
    shelves.step_and_commit(reader)
    reader.do("close")
    reader.take("stderr")
    assert not list(shelf.glob("local.*")) and not os.listdir(shelf / "local")
    assert shelves.assert_whole(reader, shelf) == step + 2
    return step


def fail(job, reader, template, shelf, earlier, target, action, error):
    with naming(target.rule(action)):
        answer = commit(job, template, shelf, earlier, target.rule(action))
        assert_struck(job.trace(), target, action)
        job.watch(shelf, QUICK_SYNC)
        if answer.status != OK:
            answer.assert_refused(IO, os.strerror(error), shelf)
        job.do("close")
        assert resume_and_finish(reader, shelf) == OLD + earlier + (answer.status == OK)
        return answer.status == OK


@pytest.mark.parametrize("earlier", EARLIER)
def test_every_call_fails(earlier, template, shelf, job, reader):
    outcomes = {
        fail(job, reader, template, shelf, earlier, target, *fault)
        for target in rehearse(job, template, shelf, earlier)
        for fault in faults_of(target)
    }
    assert outcomes == {True, False}


@pytest.mark.parametrize("earlier", EARLIER)
def test_every_call_is_the_last(earlier, template, shelf, job, reader):
    steps = set()
    with Job() as victim:
        shelves.assert_whole(victim, template)  # so that HDF5 starts once, before the forks
        for target in rehearse(job, template, shelf, earlier):
            victim.do("understudy")
            with naming(target.rule("kill")):
                with contextlib.suppress(Killed):
                    commit(victim, template, shelf, earlier, target.rule("kill"))
                assert_struck(victim.trace(), target, "kill")
                steps.add(resume_and_finish(reader, shelf))
    assert steps == {OLD + earlier, OLD + earlier + 1}


@pytest.mark.parametrize("earlier", EARLIER)
def test_a_call_for_parity_fails(earlier, template, tmp_path, reader):
    shelf = tmp_path.resolve() / "run.shelf"
    with Job(3, hosts=3) as job:
        targets = [
            each for each in rehearse(job, template, shelf, earlier) if "parity" in each.file
        ]
        outcomes = {
            fail(job, reader, template, shelf, earlier, target, *fault)
            for target in sample(targets, 12)
            for fault in faults_of(target)[:1]
        }
    assert False in outcomes
