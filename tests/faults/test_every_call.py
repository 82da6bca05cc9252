"""One process, in which every system call of a commit in turn fails, or is its last."""

import errno
import os

import pytest
import shelves
import traces
from puppets import IO, OK, Job
from shelves import NEW, OLD, WAYS
from sweeps import QUICK_SYNC, Sweep, assert_struck, failing, faults_of, naming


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
    targets = traces.targets(sweep.rehearse(job))
    outcomes = {
        sweep.fail(job, target, *fault) for target in targets for fault in faults_of(target)
    }
    assert outcomes == {True, False}


def test_every_call_is_the_last(sweep, job):
    steps = []
    for target in traces.targets(sweep.rehearse(job)):
        with Job() as victim:
            steps.append(sweep.kill(victim, target))
    assert set(steps) == {OLD, NEW}


def test_a_link_that_succeeds_but_says_otherwise_is_published(sweep, job):
    """NFS repeats a request whose answer was lost, and reports what the second attempt found."""
    assert sweep.fail(job, traces.Target("link", "*.h5", 1), f"lie={errno.EEXIST}", errno.EEXIST)


def test_every_call_of_a_restart_fails_without_falling_back(template, shelf, job, reader):
    def restart(*rules):
        shelves.copy(template, shelf)
        job.watch(shelf, *rules)
        answer = shelves.open_shelf(job, shelf)
        if answer.status == OK:
            answer = job.ask("restore")
        job.do("close")
        return answer

    reader.watch(shelf, QUICK_SYNC)
    restart().told()
    action = failing(errno.EIO)
    for target in traces.targets(job.trace()):
        with naming(target):
            answer = restart(target.rule(action))
            assert_struck(job.trace(), target, action)
            if answer.status == OK:
                assert shelves.restored_step(job, answer) == OLD
            else:
                answer.assert_refused(IO, shelf, os.strerror(errno.EIO))
            assert "damaged" not in job.take("stderr")
            shelves.assert_next_run_tidies(reader, shelf, OLD)
