"""Slurm's own signals at a time limit. It looks at the limits every 30 seconds."""

from heat import Heat


def test_a_warning_and_a_timeout_both_lead_to_a_requeue():
    """The limits are cut after the programs have read them, so only a signal can stop these."""
    warned, timed_out = Heat("warned"), Heat("timed_out")
    warned_job = warned.submit("--time=600", "--signal=B:USR1@3600")
    timed_out_job = timed_out.submit("--time=600")
    warned.wait_until_stepping(warned_job)
    timed_out.wait_until_stepping(timed_out_job)
    warned_job.update("TimeLimit=30")
    timed_out_job.update("EndTime=now+2")

    warned_job.assert_requeued()
    warned.assert_stopped(warned_job, "SIGUSR2")
    timed_out_job.assert_requeued()
    timed_out.assert_stopped(timed_out_job, "SIGTERM|SIGUSR2")
    assert "DUE TO TIME LIMIT" in timed_out_job.log

    for heat, job in (warned, warned_job), (timed_out, timed_out_job):
        job.update("TimeLimit=600")
        heat.finish(job)
