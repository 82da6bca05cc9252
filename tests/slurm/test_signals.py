"""A signal makes the job commit, stop and requeue itself. A cancel does not."""

import re
from pathlib import Path

import pytest
from heat import BIN, Heat
from programs import run

# Where scancel sends which signal, and what the ranks see. Without an option it goes to the steps,
# and under mpirun those hold only the ranks that are not on the first node.
SIGNALS = {
    "srun": [
        ("--signal=USR1", "SIGUSR1"),
        ("--signal=USR1 --batch", "SIGUSR2"),
        ("--signal=TERM", "SIGTERM"),
        ("--signal=TERM --full", "SIGTERM|SIGUSR2"),
    ],
    "mpirun": [
        ("--signal=USR1", "SIGUSR1"),
        ("--signal=USR2 --batch", "SIGUSR2"),
        ("--signal=TERM --batch", "SIGUSR2"),
    ],
}
# The log must be kept either way.
OPEN_MODE = {"srun": [], "mpirun": ["--open-mode=append"]}


@pytest.mark.parametrize("launcher", SIGNALS)
def test_one_job_outlives_each_signal_in_turn(launcher):
    heat = Heat()
    start = f"exec stowage-run --launcher {launcher}"
    job = heat.submit("--ntasks-per-node=2", *OPEN_MODE[launcher], start=start)
    for restarts, (options, cause) in enumerate(SIGNALS[launcher]):
        if restarts:
            job.release()
        heat.wait_until_stepping(job)
        job.cancel(*options.split())
        job.assert_requeued(restarts + 1)
        heat.assert_stopped(job, cause)
        assert heat.newest() == (job.number, restarts, 4)
    last = len(SIGNALS[launcher])
    heat.finish(job, last)

    assert re.findall(r"restart (\d+), on", job.log) == [str(run) for run in range(last + 1)]
    assert re.findall(r"stopped step=(\d+)", job.log) == re.findall(r"resumed step=(\d+)", job.log)
    assert not list(Path().glob("*.earlier"))
    listing = run(BIN / "stowage", "ls", heat.shelf).stdout
    assert re.search(rf" 4 +{job.number} +{last}$", listing, re.MULTILINE), listing


def test_a_cancelled_job_commits_and_stays_cancelled():
    heat = Heat()
    job = heat.submit()
    heat.wait_until_stepping(job)
    job.cancel()
    job.assert_ended("CANCELLED")
    heat.assert_stopped(job, "SIGTERM|SIGUSR2")
    assert "not requeueing: the job was cancelled" in job.log
    assert not list(Path().glob("*.earlier"))
    heat.set_end()
    heat.assert_finished(heat.submit())
