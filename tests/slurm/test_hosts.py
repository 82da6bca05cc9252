"""Hosts that die, one after another, in a Slurm of five."""

from pathlib import Path

from heat import ENDLESS, Heat
from hosts import kill_host
from jobs import sbatch
from programs import BUILD, SOURCE, run


def test_the_batch_script_goes_on_with_the_hosts_that_are_left():
    Path("build").symlink_to(BUILD)
    heat = Heat()
    words = "--nodelist=node[1-3]", "--nodes=3", SOURCE / "slurm/heat.sbatch", *heat.flags(ENDLESS)
    job = sbatch(*words, log="heat-{}.log")
    heat.wait_until_stepping(job)
    assert heat.newest() == (job.number, 0, 6)

    # Slurm would take five minutes to notice this one.
    kill_host("node2", silently=True)
    heat.wait_for_relaunch(job, 1)
    assert "no answer from node2\n" in job.log
    assert heat.newest() == (job.number, 0, 4)

    kill_host("node3", silently=False)
    run("scontrol", "update", "NodeName=node3", "State=DOWN", "Reason=test")
    heat.wait_for_relaunch(job, 2)
    assert heat.newest() == (job.number, 0, 2)

    run(BUILD / "bin/stowage", "stop", heat.shelf, "--wait", 100)
    job.wait_for(lambda _: "was asked to stop" in job.log)
    heat.set_end()
    heat.assert_finished(heat.submit("--nodelist=node1,node4"))


def test_so_does_mpirun():
    heat = Heat()
    start = "exec stowage-run --launcher mpirun"
    job = heat.submit("--nodelist=node4,node5", "--ntasks-per-node=2", "--no-kill", start=start)
    heat.wait_until_stepping(job)
    step = heat.step
    kill_host("node5", silently=False)
    heat.wait_for_relaunch(job, 1)
    assert f"resumed step={step}\n" in job.log
    assert heat.newest() == (job.number, 0, 2)
