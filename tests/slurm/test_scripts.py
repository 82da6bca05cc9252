"""The batch scripts, submitted as their comments say."""

import json
import os
from pathlib import Path

import pytest
from heat import BIN, ENDLESS, Heat
from jobs import sbatch
from programs import BUILD, SOURCE, run


@pytest.fixture(autouse=True)
def checkout(workplace, monkeypatch):
    """The scripts must find the programs by themselves."""
    monkeypatch.setenv("PATH", os.environ["PATH"].removeprefix(f"{BIN}:"))
    monkeypatch.delenv("STOWAGE_BIN", raising=False)
    Path("slurm").symlink_to(SOURCE / "slurm")


def test_heat_from_a_checkout_resumes_on_the_nodes_that_are_free():
    Path("build").symlink_to(BUILD)
    heat = Heat("my run")

    def submit(steps):
        return sbatch("slurm/heat.sbatch", *heat.flags(steps), "--async", log="heat-{}.log")

    job = submit(ENDLESS)
    for restarts, (node1, ranks) in enumerate([("UNDRAIN", 4), ("DRAIN", 2), ("UNDRAIN", 4)]):
        if restarts:
            run("scontrol", "update", "NodeName=node1", f"State={node1}", "Reason=test")
            job.wait_for(lambda _: "*" not in run("sinfo", "-h", "-o", "%t").stdout)  # it answers
            job.release()
        heat.wait_until_stepping(job)
        if restarts == 2:
            heat.stop_for_good(job, restarts)
        else:
            job.cancel("--batch", "--signal=USR1")
            job.assert_requeued(restarts + 1)
            heat.assert_stopped(job, "SIGUSR2")
        assert heat.newest() == (job.number, restarts, ranks)

    # The script's steps are fixed, so another job brings the run to an end.
    heat.set_end()
    heat.assert_finished(submit(heat.last_step))


def test_a_signal_while_the_script_loads_its_modules_requeues_it():
    Path("build").symlink_to(BUILD)
    script = (SOURCE / "slurm/heat.sbatch").read_text()
    Path("mine").write_text(script.replace("\n# Load the modules", "\nkill -USR1 $$ #"))
    job = sbatch("mine", "--size", 1, "--steps", 3, "--shelf", "s", log="heat-{}.log")
    job.assert_requeued()
    assert not Path("s").exists()


def test_scaling_from_another_build_folder(monkeypatch):
    monkeypatch.setenv("STOWAGE_BIN", str(BIN))
    job = sbatch("slurm/scaling.sbatch", "--quick", "ghost-large", log="scaling-{}.log")
    job.assert_ended("COMPLETED")
    lines = Path(f"scaling-{job.number}.jsonl").read_text().splitlines()
    rows = {(row["case"], row["ranks"]) for row in map(json.loads, lines)}
    assert rows == {("ghost-large", 2), ("ghost-large", 4)}


def test_an_installed_script_needs_only_the_path(monkeypatch):
    prefix = Path("prefix").absolute()
    run(os.environ["STOW_TEST_CMAKE"], "--install", BUILD, "--prefix", prefix)
    scripts = prefix / "share/stowage/slurm"
    assert sorted(os.listdir(scripts)) == ["gpu.sbatch", "heat.sbatch", "scaling.sbatch"]
    monkeypatch.setenv("PATH", f"{prefix / 'bin'}:{os.environ['PATH']}")
    job = sbatch(scripts / "heat.sbatch", "--size", 1, "--steps", 3, log="heat-{}.log")
    job.assert_ended("COMPLETED")
    assert job.log.endswith("step=3 sum=0.5\n")
