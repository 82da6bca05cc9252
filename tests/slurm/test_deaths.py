"""Ranks that die."""

import resource

import pytest
from heat import BIN, Heat
from hosts import ranks_on
from programs import run


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_one_nodes_ranks_die_during_a_commit(launcher):
    heat = Heat(size="1024,512")  # so large that each rank writes a part
    start = f"exec stowage-run --launcher {launcher}"
    job = heat.submit("--ntasks-per-node=2", start=f"SLURM_WAIT=1 {start}")
    heat.wait_until_stepping(job)
    before = heat.generations()

    # The kernel now kills them at their next write to a file, which is in the next commit.
    victims = ranks_on("node2")
    assert len(victims) == 2
    for victim in victims:
        resource.prlimit(victim, resource.RLIMIT_CORE, (0, 0))
        resource.prlimit(victim, resource.RLIMIT_FSIZE, (0, 0))
    assert heat.ask_to_commit()
    heat.wait_for_relaunch(job, 1)
    assert "File size limit exceeded" in job.log
    assert f"resumed step={before[-1]['step']}\n" in job.log
    assert heat.newest() == (job.number, 0, 4)

    heat.stop_for_good(job)
    heat.set_end()
    heat.assert_finished(heat.submit(start=start))
    run(BIN / "stowage", "verify", heat.shelf)


def test_a_term_that_reaches_mpirun_does_not_lose_the_requeue():
    heat = Heat()
    job = heat.submit(start="exec stowage-run --launcher mpirun")
    heat.wait_until_stepping(job)
    job.cancel("--signal=TERM", "--full")
    job.assert_requeued()
    heat.finish(job)
