"""An urgent job takes the nodes. `with_slurm` has a partition for each way of doing that."""

import time

import pytest
from heat import Heat
from jobs import open_gate, submit, submit_gated


def preempt():
    return submit("true", "--partition=urgent", "--exclusive")


@pytest.mark.parametrize(
    ("partition", "message"),
    [("main", "Slurm has requeued the job"), ("cancels", "requeueing"), ("warns", "requeueing")],
)
def test_a_preempted_job_commits_and_comes_back(partition, message):
    heat = Heat()
    job = heat.submit(f"--partition={partition}")
    heat.wait_until_stepping(job)
    preempt()
    job.assert_requeued()
    heat.finish(job)
    assert f"stopped step={heat.resumed_step} by SIG" in job.log
    assert f"stowage-run: {message}\n" in job.log


def test_under_mpirun_it_comes_back_if_slurm_requeues_it():
    """On TERM mpirun kills its ranks, so their last commit may or may not have been made."""
    heat = Heat()
    job = heat.submit(start="exec stowage-run --launcher mpirun")
    heat.wait_until_stepping(job)
    preempt()
    job.assert_requeued()
    heat.finish(job)
    assert "restart 0, on" in job.log


def test_a_job_cancelled_in_its_grace_time_stays_cancelled():
    job = submit_gated("--partition=warns")
    preempt()
    record = job.wait_for(lambda record: record["PreemptTime"].isdigit())
    job.wait_for(lambda _: time.time() > int(record["PreemptTime"]) + 1.1)
    job.cancel()
    open_gate()
    job.assert_ended("CANCELLED")
    assert "not requeueing" in job.log
