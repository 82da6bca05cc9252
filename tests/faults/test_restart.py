"""Every system call of opening and restoring fails in turn."""

import errno

import shelves
import traces
from puppets import OK
from shelves import OLD
from sweeps import assert_struck, failing, assert_blames, naming, thinned


def test_every_call_of_a_restart_fails_without_falling_back(template, shelf, job, reader):
    def restart(*rules):
        shelves.copy(template, shelf)
        job.watch(shelf, *rules)
        answer = shelves.open_shelf(job, shelf)
        if answer.status == OK:
            answer = job.ask("restore")
        job.do("close")
        return answer

    restart().told()
    action = failing(errno.EIO)
    for target in thinned(traces.targets(job.trace())):
        with naming(target):
            answer = restart(target.rule(action))
            assert_struck(job.trace(), target, action)
            if answer.status == OK:
                assert shelves.restored_step(job, answer) == OLD
            else:
                assert_blames(answer, shelf, job.trace(), errno.EIO)
            assert "damaged" not in job.take("stderr")
            shelves.assert_next_run_tidies(reader, shelf, OLD)
