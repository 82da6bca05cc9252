"""With no signal at all, the program stops before Slurm's time limit, here the least there is."""

from pathlib import Path

from heat import ENDLESS, Heat
from jobs import sbatch, submit
from programs import BUILD, SOURCE


def test_a_limit_of_over_a_year_and_the_users_filters_do_not_mislead():
    start = "unset SLURM_JOB_END_TIME; SQUEUE_PARTITION=urgent exec srun --mpi=pmix"
    job = submit(f"{start} stowage-heat --size 9 --steps 99 --shelf s", "--time=400-0")
    job.assert_ended("COMPLETED")
    assert "warning" not in job.log


def test_with_plain_srun_and_through_the_batch_script(monkeypatch):
    """In one test, so that the two jobs spend their minute side by side."""
    monkeypatch.setenv("STOW_MARGIN", "25")
    Path("build").symlink_to(BUILD)
    plain, scripted = Heat("plain"), Heat("scripted")
    asks_squeue = "unset SLURM_JOB_END_TIME; exec srun --mpi=pmix"
    plain_job = plain.submit("--time=1", start=asks_squeue)

    def submit_script(steps, *options):
        script = SOURCE / "slurm/heat.sbatch"
        return sbatch(*options, script, *scripted.flags(steps), log="heat-{}.log")

    scripted_job = submit_script(ENDLESS, "--time=1")

    plain_job.assert_ended("FAILED", status=75)
    plain.assert_stopped(plain_job, "the deadline")
    plain.set_end()
    plain.assert_finished(plain.submit(start=asks_squeue))

    scripted_job.assert_requeued()
    scripted.assert_stopped(scripted_job, "the deadline")
    stopped_step = scripted.step
    scripted_job.update("TimeLimit=600")
    scripted_job.release()
    scripted.wait_until_stepping(scripted_job)
    assert f"resumed step={stopped_step}\n" in scripted_job.log
    assert scripted.newest() == (scripted_job.number, 1, 4)

    # The script's steps are fixed, so another job brings the run to an end.
    scripted_job.cancel()
    scripted_job.assert_ended("CANCELLED", restarts=1)
    scripted.set_end()
    scripted.assert_finished(submit_script(scripted.last_step))
