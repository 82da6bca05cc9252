"""stowage-heat stops early with status 75, and resumes with the same bits."""

import os
import re
import signal
from pathlib import Path

import pytest
from command import as_json, lines
from diffusion import assert_same_bits, committed
from jobs import until
from programs import BUILD, LAUNCH, SKIPPED, TIMEOUT, launch, run
from sharing import ALONE, outcome, started

RESUME = 75
HEAT = BUILD / "bin/stowage-heat", "--size", 8192  # long enough to keep changing
ENDLESS = *HEAT, "--shelf", "s", "--steps", 10**12
# Each rank leaves its process id in a file.
NOTING_PID = "sh", "-c", 'echo $$ >pid.${OMPI_COMM_WORLD_RANK-$PMI_RANK}; exec "$@"', "sh"


def stopped_at(printed, cause):
    step = int(re.search(rf"^stopped step=(\d+) by {cause}\n\Z", printed, re.MULTILINE)[1])
    assert committed(Path("s"))[0] == step
    return step


def assert_resumes(step, *flags):
    """On one rank, like the uninterrupted run."""
    whole = run(*ALONE, *HEAT, "--shelf", "whole", "--steps", step + 20).stdout
    rest = run(*ALONE, *HEAT, "--shelf", "s", "--steps", step + 20, *flags).stdout
    assert rest == f"resumed step={step}\n{whole}"
    assert_same_bits(committed(Path("s"))[1], committed(Path("whole"))[1])


def has_a_writer():
    return Path("s/.lock").exists() and Path("s/.lock").read_text().endswith("\n")


@pytest.mark.parametrize(
    ("name", "flags"),
    [("SIGUSR1", ()), ("SIGUSR2", ("--async",)), ("SIGTERM", ("--async", "--every", 1))],
)
def test_a_signal_to_one_rank(name, flags):
    with started(LAUNCH, 3, 1, *NOTING_PID, *ENDLESS, *flags) as job:
        until(has_a_writer, job)
        assert lines("checkpoint", "s", "--wait", TIMEOUT)[0].startswith("committed s@")
        os.kill(int(Path("pid.2").read_text()), getattr(signal, name))
        status, printed, _ = outcome(job)
    assert status == RESUME
    assert_resumes(stopped_at(printed, name), *flags)


@pytest.mark.parametrize(("hosts", "flags"), [(1, ()), (2, ("--async",))])
def test_a_request(hosts, flags):
    with started(LAUNCH, 2, hosts, *ENDLESS, *flags) as job:
        until(lambda: has_a_writer() or job.poll() is not None)
        if job.returncode == SKIPPED:
            pytest.skip(job.stdout.read())
        assert lines("stop", "s", "--wait", TIMEOUT) == ["stopped at s@1"]
        status, printed, _ = outcome(job)
    assert status == RESUME
    assert_resumes(stopped_at(printed, "a request"), *flags)


def test_a_chain_of_time_limits(monkeypatch):
    monkeypatch.setenv("STOW_MARGIN", "0.75")
    first = launch(2, *ENDLESS, "--time-limit", 1, "--async", status=RESUME).stdout
    step = stopped_at(first, "the deadline")
    slurm = "SLURM_JOB_ID=47", "SLURM_RESTART_COUNT=1", f"SLURM_JOB_END_TIME={2**40}"
    second = launch(3, "env", *slurm, *ENDLESS, "--time-limit", 1, status=RESUME).stdout
    assert second.startswith(f"resumed step={step}\n")
    made = [(g["ranks"], g["job"], g["restarts"]) for g in as_json("ls", "s")["generations"]]
    assert made == [(2, None, None), (3, "47", 1)]
    assert_resumes(stopped_at(second, "the deadline"))


def test_a_signal_before_the_job_is_kept():
    settings = (
        f"LD_PRELOAD={BUILD}/tests/bin/libjob_early_signal.so",
        "ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0",
    )
    assert stopped_at(launch(1, "env", *settings, *ENDLESS, status=RESUME).stdout, "SIGTERM") == 1


def test_a_run_that_is_told_to_stop_at_its_last_step_has_finished():
    passed = "STOW_DEADLINE=2020-01-01T00:00"
    printed = run(*ALONE, passed, *HEAT, "--shelf", "s", "--steps", 1).stdout
    assert printed.startswith("step=1 sum=")


def test_it_picks_its_own_interval():
    with started(*ALONE, *ENDLESS, "--mtbf", 0.1) as job:
        until(lambda: len(list(Path("s").glob("0*.h5"))) > 1, job)
        lines("stop", "s")
        assert outcome(job)[0] == RESUME


def test_it_says_when_slurm_gives_it_no_deadline():
    Path("squeue").write_text("#!/bin/sh\nexit 1\n")
    Path("squeue").chmod(0o755)
    slurm = "env", "SLURM_JOB_ID=47", f"PATH={Path.cwd()}:{os.environ['PATH']}"
    said = launch(2, *slurm, *HEAT, "--shelf", "s", "--steps", 1).stderr
    assert said.count("Slurm job 47, so this run has no deadline") == 1


def test_a_bad_setting_is_one_message():
    result = launch(2, "env", "STOW_TIME_LIMIT=soon", *ENDLESS, status=1)
    assert result.stderr.count('STOW_TIME_LIMIT is "soon"') == 1
