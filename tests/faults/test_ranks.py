"""Faults on one rank of several, and a background commit across hosts.

STOW_TEST_CASES sets how many of a rank's calls are struck; 1000 covers them all."""

import errno

import pytest
import shelves
import traces
from model import MANY_CELLS
from puppets import IO, Job, wait_until
from shelves import NEW, OLD, WAYS
from sweeps import Sweep, failing, faults_of, assert_blames, sample

RANKS = 3


@pytest.fixture(params=WAYS)
def sweep(request, large_template, shelf, large_reader):
    return Sweep(large_template, shelf, large_reader, request.param)


@pytest.fixture(scope="module")
def team():
    with Job(RANKS, cells=MANY_CELLS) as started:
        yield started


@pytest.fixture(scope="module")
def hosts():
    with Job(3, hosts=3, cells=MANY_CELLS) as started:
        yield started


def targets_of(rank, sweep, job):
    trace = sweep.rehearse(job)
    assert traces.writers(trace) == set(range(RANKS))
    return traces.targets(trace, rank)


@pytest.mark.parametrize(
    ("rank", "call", "file", "error"),
    [
        (1, "write*", "*[0-9a-f]", errno.ENOSPC),
        (2, "write*", "*[0-9a-f]", errno.EIO),
        (1, "sync", "*", errno.EIO),
        (0, "sync", ".", errno.EIO),
        (0, "link", "*.h5", errno.EIO),
        (0, "create", ".draft-*", errno.EROFS),
    ],
)
def test_every_rank_is_told_the_file_and_the_cause(sweep, team, rank, call, file, error):
    assert not sweep.fail(team, traces.Target(call, file, 0), failing(error), error, rank=rank)


@pytest.mark.parametrize("rank", [0, RANKS - 1])
def test_a_failure_on_one_rank_reaches_all(sweep, team, rank):
    targets = targets_of(rank, sweep, team)
    receipts = [target for target in targets if "receipts" in target.file]
    for target in dict.fromkeys(sample(receipts, 2) + sample(targets, 2)):
        for fault in faults_of(target):
            sweep.fail(team, target, *fault, rank=rank)


@pytest.mark.parametrize("rank", [0, RANKS - 1])
def test_one_rank_is_killed(sweep, team, rank):
    for target in sample(targets_of(rank, sweep, team), 1):
        with Job(RANKS, cells=MANY_CELLS) as victim:
            sweep.kill(victim, target, rank)


@pytest.mark.parametrize("calls", ["*", "write*"])
def test_a_rank_that_cannot_even_leave_a_receipt_hangs_nobody(sweep, team, calls):
    every = traces.Target(calls, "*", 0)
    assert not sweep.fail(team, every, failing(errno.EIO), errno.EIO, rank=1)


def test_each_host_syncs_its_part_before_the_commit_is_published(sweep, hosts):
    assert traces.writers(sweep.rehearse(hosts)) == {0, 1, 2}


def test_a_background_commit_is_published_while_every_main_thread_sleeps(
    large_template, shelf, hosts, large_reader
):
    shelves.copy(large_template, shelf)
    assert shelves.resume(hosts, shelf) == OLD
    hosts.do("advance")
    hosts.watch(shelf)
    hosts.watch(shelf, "hold write* * 1", ranks=[1, 2])
    hosts.do("commit", "background", "spoil", "leave")

    # Two hosts have written nothing yet, the arrays are overwritten, and no order follows.
    wait_until(lambda: hosts.is_held(1) and hosts.is_held(2), "the hosts to begin writing")
    for rank in (1, 2):
        assert shelves.generations(shelf)[-1] == OLD
        hosts.release(rank)
    wait_until(lambda: shelves.generations(shelf) == [OLD, NEW], "publishing and pruning")
    shelves.assert_h5py_reads(shelf / "latest.h5", MANY_CELLS, NEW)
    assert shelves.assert_whole(large_reader, shelf) == NEW

    hosts.do("close")
    trace = [call for call in hosts.trace() if call.name != "return"]
    assert traces.writers(trace) == {0, 1, 2}
    traces.assert_durable_order(trace)


@pytest.mark.parametrize("next_call", ["wait", "commit", "close"])
def test_the_next_call_gives_a_background_failure_on_every_host(
    large_template, shelf, hosts, large_reader, next_call
):
    shelves.copy(large_template, shelf)
    assert shelves.resume(hosts, shelf) == OLD
    hosts.do("advance")
    hosts.watch(shelf)
    hosts.watch(shelf, f"{failing(errno.EIO)} sync * 1", ranks=[1])
    hosts.do("commit", "background", "leave")
    assert_blames(hosts.ask(next_call), shelf, hosts.trace(), errno.EIO)
    hosts.do("close")
    assert shelves.assert_whole(large_reader, shelf) == OLD
    shelves.assert_tidy(shelf)


def test_a_directory_that_one_host_sees_takes_no_background_commit(hosts):
    local = "/dev/shm/unshared.shelf"  # each host of the testbed has its own
    for _ in range(2):
        assert shelves.resume(hosts, local) == 0
        hosts.do("advance")
        hosts.ask("commit", "background").assert_refused(IO, local, "host node", "all nodes share")
        hosts.do("close")
