"""Two jobs that want to write to one shelf, with locks and without."""

import errno
import os
import socket

import pytest
import shelves
from puppets import CONFLICT, OK, Job
from shelves import NEW, OLD, WAYS
from sweeps import NO_LOCKS, QUICK_SYNC, assert_struck, moments, naming


@pytest.fixture
def rival():
    with Job() as started:
        yield started


def test_a_second_writer_is_refused_and_told_who_holds_the_shelf(template, shelf, rival, pair):
    shelves.copy(template, shelf)
    with Job(env={"SLURM_JOB_ID": "987654321"}) as holder:
        assert shelves.resume(holder, shelf) == OLD
        shelves.step_and_commit(holder)
        assert shelves.resume(rival, shelf, "read_only") == NEW
        rival.do("close")
        names = (shelf / ".lock", socket.gethostname(), holder.process.pid, "987654321")
        for second in (rival, pair):
            second.do("skip", "sleeps")  # it would wait for the holder to die
            shelves.open_shelf(second, shelf).assert_refused(CONFLICT, *names)
        assert (shelf / ".lock").exists()
        shelves.step_and_commit(holder)
        holder.do("close")
        shelves.assert_next_run_tidies(pair, shelf, NEW + 1)


@pytest.mark.parametrize("forks", [False, True])
def test_the_lock_dies_with_its_holder(forks, template, shelf, job, rival):
    shelves.copy(template, shelf)
    assert shelves.resume(job, shelf) == OLD
    child = job.do("fork")["child"] if forks else None
    job.process.kill()
    job.await_death()
    shelves.assert_next_run_tidies(rival, shelf, OLD)
    assert not forks or os.path.exists(f"/proc/{child}/exe"), "the child did not survive"


def test_a_lock_on_a_file_that_the_last_holder_deleted_does_not_count(template, shelf, job, rival):
    def change_hands():
        rival.do("close")
        shelves.open_shelf(rival, shelf).told()

    shelves.open_shelf(rival, shelves.copy(template, shelf)).told()
    job.do("skip", "sleeps")
    job.watch(shelf, "hold lock .lock 1")
    answer = job.ask_with_interlude(["open", shelf, 0, 0], change_hands)
    answer.assert_refused(CONFLICT, rival.process.pid)
    assert "hold" in (call.action for call in job.trace())


def start_race(template, shelf, job, rival):
    """The rival is four steps further, so that its mesh differs too."""
    shelves.copy(template, shelf)
    for writer, steps in ((job, 1), (rival, 5)):
        writer.watch(shelf, NO_LOCKS, QUICK_SYNC)
        assert shelves.resume(writer, shelf) == OLD
        for _ in range(steps):
            writer.do("advance")
    return OLD + 1, OLD + 5


def assert_one_won(shelf, reader, writers, answers, steps, pinned):
    assert sorted(answer.status for answer in answers) == [OK, CONFLICT], answers
    winner = [answer.status for answer in answers].index(OK)
    answers[1 - winner].assert_refused(CONFLICT, f"{shelf}/", "another program")
    assert shelves.assert_whole(reader, shelf) == steps[winner]

    shelves.step_and_commit(writers[winner], times=3)
    writers[1 - winner].ask("commit").assert_refused(CONFLICT, shelf)
    for writer in writers:
        writer.do("close")
    assert shelves.assert_whole(reader, shelf) == steps[winner] + 3
    # A loser cannot tell whether the winner wants its pin too, so it may leave it.
    is_pinned = pinned[winner] or (pinned[1 - winner] and (shelf / f"{NEW:08}.pin").exists())
    shelves.assert_tidy(shelf, [NEW] * is_pinned)
    return winner


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("links", [[], [f"fail={errno.EPERM} link * 0"]], ids=["link", "rename"])
def test_without_locks_one_of_two_simultaneous_commits_wins(
    way, links, template, shelf, job, rival, reader
):
    for _ in range(3):
        steps = start_race(template, shelf, job, rival)
        for writer in (job, rival):
            writer.watch(shelf, NO_LOCKS, *links)
        for writer in (job, rival):
            writer.send("commit", way)
        answers = [job.receive(), rival.receive()]
        assert_one_won(shelf, reader, (job, rival), answers, steps, (False, False))


@pytest.mark.parametrize(
    "pins", [(True, False), (False, True), (True, True)], ids=["job pins", "rival pins", "both pin"]
)
def test_without_locks_a_rival_commits_at_any_moment_of_a_commit(
    pins, template, shelf, job, rival, reader
):
    orders = [["commit", *["pinned"] * pinned] for pinned in pins]

    def race(*rules):
        steps = start_race(template, shelf, job, rival)
        job.watch(shelf, *rules, NO_LOCKS, QUICK_SYNC)
        theirs = []
        ours = job.ask_with_interlude(orders[0], lambda: theirs.append(rival.ask(*orders[1])))
        trace = job.trace()
        answers = [ours, theirs[0] if theirs else rival.ask(*orders[1])]
        return trace, assert_one_won(shelf, reader, (job, rival), answers, steps, pins)

    winners = set()
    targets = moments(race()[0])
    if pins[1]:  # pins differ only near the end, so the other case covers the start
        targets = targets[-len(targets) // 2 :]
    for target in targets:
        with naming(target):
            trace, winner = race(target.rule("hold"))
            assert_struck(trace, target, "hold")
            winners.add(winner)
    assert winners == {0, 1}


def test_without_locks_a_loser_puts_back_the_pin_that_it_took_for_a_leftover(
    template, shelf, job, rival, reader
):
    steps = start_race(template, shelf, job, rival)
    (shelf / f"{NEW:08}.pin").touch()
    job.watch(shelf, "hold unlink *.pin 1", NO_LOCKS, QUICK_SYNC)
    theirs = []
    ours = job.ask_with_interlude(["commit"], lambda: theirs.append(rival.ask("commit", "pinned")))
    assert assert_one_won(shelf, reader, (job, rival), [ours, *theirs], steps, (False, True)) == 1


def test_without_locks_a_slow_commit_cannot_take_a_number_that_was_pruned(
    template, shelf, pair, rival, reader
):
    steps = start_race(template, shelf, pair, rival)
    pair.watch(shelf, "hold link * 1", NO_LOCKS)
    answer = pair.ask_with_interlude(["commit"], lambda: shelves.step_and_commit(rival, times=3))
    answer.assert_refused(CONFLICT, shelves.generation_path(shelf, NEW + 2), "another program")
    pair.do("close")
    assert shelves.assert_whole(reader, shelf) == steps[1] + 3
    assert shelves.generations(shelf) == [NEW + 1, NEW + 2]
