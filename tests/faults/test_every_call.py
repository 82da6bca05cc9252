"""One process, in which every system call of a commit in turn fails, or is its last."""

import errno

import pytest
import shelves
import traces
from puppets import Job
from shelves import NEW, OLD, WAYS
from sweeps import Sweep, faults_of, thinned


@pytest.fixture(params=WAYS)
def sweep(request, template, shelf, reader):
    return Sweep(template, shelf, reader, request.param)


def test_the_commit_under_test_does_a_bit_of_everything(sweep, job):
    done = [call for call in sweep.rehearse(job) if call.result >= 0]
    pruned = [call.file for call in done if call.prunes()]
    assert f"{OLD - 1:08}.h5" in pruned and any(file.startswith("linked/") for file in pruned)
    assert any(call.changes_data() and call.file.startswith("linked/") for call in done)
    links = shelves.linked_files(shelves.generation_path(sweep.shelf, NEW))
    assert any((sweep.template / file).exists() for file in links)


def test_every_call_fails(sweep, job):
    targets = thinned(traces.targets(sweep.rehearse(job)))
    outcomes = {
        sweep.fail(job, target, *fault) for target in targets for fault in faults_of(target)
    }
    assert outcomes == {True, False}


def test_every_call_is_the_last(sweep, job):
    steps = []
    with Job() as victim:
        shelves.assert_whole(victim, sweep.template)  # so that HDF5 starts once, before the forks
        for target in thinned(traces.targets(sweep.rehearse(job))):
            victim.do("understudy")
            steps.append(sweep.kill(victim, target))
    assert set(steps) == {OLD, NEW}


def test_a_link_that_succeeds_but_says_otherwise_is_published(sweep, job):
    """NFS repeats a request whose answer was lost, and reports what the second attempt found."""
    assert sweep.fail(job, traces.Target("link", "*.h5", 1), f"lie={errno.EEXIST}", errno.EEXIST)
