"""Jobs that reach their time limit. Slurm looks at the limits every 30 seconds."""

from pathlib import Path

from heat import Heat
from jobs import open_gate, submit, wrap


def submit_lingering(name, status):
    task = f"trap '' USR2 TERM; touch {name}; until [ -e gate ]; do sleep 0.1; done; exit {status}"
    job = submit(wrap("sh", "-c", task), "--time=600")
    job.wait_for(lambda _: Path(name).exists())
    return job


def test_what_becomes_of_each():
    """In one test, so that they wait for Slurm side by side."""
    heat = Heat()
    under_mpirun = heat.submit("--time=600", start="exec stowage-run --launcher mpirun")
    heat.wait_until_stepping(under_mpirun)
    cancelled, finished = submit_lingering("cancelled", 75), submit_lingering("finished", 0)
    for job in under_mpirun, cancelled, finished:
        job.update("EndTime=now+2")
    for job in cancelled, finished:
        job.wait_for(lambda record: record["Restarts"] == "1")
    cancelled.cancel()
    open_gate()

    cancelled.assert_ended("CANCELLED", restarts=1)
    finished.assert_ended("CANCELLED", restarts=1)
    assert "the program has ended after all" in finished.log
    under_mpirun.assert_requeued()
    under_mpirun.update("TimeLimit=600")
    heat.finish(under_mpirun)
