"""Striking one system call of a commit, and checking what becomes of the shelf."""

import contextlib
import errno
import os
import random

import shelves
import traces
from puppets import IO, OK, Killed
from shelves import NEW, OLD

CASES = int(os.environ.get("STOW_TEST_CASES") or 0)
SEED = int(os.environ.get("STOW_TEST_SEED") or 0)
THINNING = 5 if os.environ.get("STOW_TEST_SANITIZE") and not CASES else 1
# The page cache outlives a process, so a sweep need not wait for the disk.
QUICK_SYNC = "fail=0 sync * 0"
NO_LOCKS = f"fail={errno.ENOLCK} lock * 0"


def failing(error):
    return f"fail={error}"


def faults_of(target):
    """Each is an action, and the error that it gives."""
    errors = [errno.EIO]
    if target.name.startswith(("write", "create", "resize", "allocate", "mkdir")):
        errors.append(errno.ENOSPC)
    faults = [(failing(error), error) for error in errors]
    return faults + [("short", None)] * target.name.startswith("write")


def sample(cases, count):
    """STOW_TEST_CASES replaces the count."""
    return random.Random(SEED).sample(cases, min(CASES or count, len(cases)))


def thinned(targets):
    """All of them, except under the sanitizers."""
    return targets[SEED % THINNING :: THINNING]


def moments(trace):
    """Where it can matter that another process comes between two calls."""
    return thinned([target for target in traces.targets(trace) if target.uses_a_name()])


@contextlib.contextmanager
def naming(case):
    try:
        yield
    except Exception as error:
        raise AssertionError(f"in the case {case}") from error


def assert_struck(trace, target, action):
    assert action in (call.action for call in trace) or not target.is_certain(), "never happened"


def assert_blames(answer, shelf, trace, error):
    """Every rank must name the cause, and a file on which a call was made to fail."""
    answer.assert_refused(IO, os.strerror(error))
    files = {shelf / call.file for call in trace if call.action == failing(error)}
    for text in answer.texts:
        assert any(f"{file}: " in text for file in files), f"none of {files} is in: {text}"


class Sweep:
    """Each case starts from a copy of `template`, and `reader` then looks at the shelf."""

    def __init__(self, template, shelf, reader, way):
        self.template, self.shelf, self.reader, self.way = template, shelf, reader, way
        self.survivors = {}  # the step of each fingerprint that has passed after a kill

    def commit(self, job, *rules, rank=0):
        shelves.copy(self.template, self.shelf)
        assert shelves.resume(job, self.shelf) == OLD
        job.do("advance")
        job.watch(self.shelf, QUICK_SYNC)
        job.watch(self.shelf, *rules, QUICK_SYNC, ranks=[rank])
        return job.ask("commit", self.way, "pinned")

    def rehearse(self, job):
        """Gives the trace of a commit that nothing disturbs."""
        self.commit(job).told()
        trace = job.trace()
        job.do("close")
        traces.assert_durable_order(trace)
        assert shelves.assert_whole(self.reader, self.shelf) == NEW
        shelves.assert_tidy(self.shelf, [NEW])
        return trace

    def assert_old_or_new(self, may_make_room=False):
        step = shelves.assert_whole(self.reader, self.shelf)
        assert step in (OLD, NEW)
        assert {step if may_make_room and step == OLD else step - 1, step} <= set(
            shelves.generations(self.shelf)
        )
        assert step == OLD or (self.shelf / f"{NEW:08}.pin").exists()
        return step, [NEW] * (step == NEW)

    def fail(self, job, target, action, error, rank=0):
        """Gives whether the commit succeeded all the same."""
        with naming(f"{self.way}, rank {rank}, {target.rule(action)}"):
            answer = self.commit(job, target.rule(action), rank=rank)
            trace = job.trace()
            job.watch(self.shelf, QUICK_SYNC)
            assert_struck(trace, target, action)
            if answer.status == OK or error is None:
                assert answer.told()[0]["generation"] == NEW
                traces.assert_durable_order(traces.last_attempt(trace))
            else:
                assert_blames(answer, self.shelf, trace, error)
            step, pinned = self.assert_old_or_new(may_make_room=error == errno.ENOSPC)
            assert step == (NEW if answer.status == OK else OLD)

            shelves.step_and_commit(job, self.way)
            job.do("close")
            shelves.assert_tidy(self.shelf, pinned)
            assert shelves.resume(self.reader, self.shelf) == NEW + 1
            self.reader.do("close")
            return answer.status == OK

    def kill(self, job, target, rank=0):
        """Gives the step that survived."""
        with naming(f"{self.way}, rank {rank}, {target.rule('kill')}"):
            with contextlib.suppress(Killed):
                self.commit(job, target.rule("kill"), rank=rank).told()
                job.do("close")
            assert_struck(job.trace(), target, "kill")
            remains = shelves.fingerprint(self.shelf)
            if remains not in self.survivors:
                step, pinned = self.assert_old_or_new()
                shelves.assert_next_run_tidies(self.reader, self.shelf, step, pinned)
                self.survivors[remains] = step
            return self.survivors[remains]
