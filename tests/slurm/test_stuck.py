"""Ranks that wait for a dead one get the wrapper's default of a minute."""

from jobs import submit, wrap


def test_a_task_that_fails_does_not_leave_the_others_waiting():
    job = submit(wrap("sh", "-c", "[ $SLURM_PROCID = 0 ] || exit 3; exec sleep infinity"))
    job.assert_ended("FAILED")
