"""Ranks that wait for a dead one are ended, and those that outlive a finished one are not."""

from jobs import open_gate, submit, wrap


def test_a_task_that_fails_does_not_leave_the_others_waiting():
    def one_exits(status):
        task = f"[ $SLURM_PROCID = 0 ] || exit {status}; until [ -e gate ]; do sleep 0.1; done"
        return submit(wrap("--max-relaunches=0", "sh", "-c", task))

    finishes, resumes = one_exits(0), one_exits(75)
    resumes.wait_for(lambda _: "exit code 75" in resumes.log)
    one_exits(3).assert_ended("FAILED")
    open_gate()
    finishes.assert_ended("COMPLETED")
    resumes.assert_requeued()
