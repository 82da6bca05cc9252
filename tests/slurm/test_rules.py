"""When stowage-run launches again, requeues or gives up. Scripts stand in for Slurm and ranks."""

import os
import shlex
from pathlib import Path

import pytest
from programs import run

SCONTROL = """
case $1 in
requeue) echo >>requeues ;;
show) ;;
*) echo "JobId=7 JobState=RUNNING Restarts=$(wc -l <requeues) StartTime=$(date +%s)" \
    "EndTime=$(($(date +%s) + 600)) PreemptTime=${PREEMPTED-None}" ;;
esac"""
COMMIT = "touch s/$(printf %08d $run).h5"
HEAT = "stowage-heat --size 9 --steps 1000000000000 --shelf s"
SIGNAL_WRAPPER = "trap 'exit 1' USR2; kill -TERM $PPID; while :; do sleep 0.05; done"


def script(name, text):
    Path(name).write_text(f"#!/bin/bash\n{text}\n")
    Path(name).chmod(0o755)


@pytest.fixture(autouse=True)
def slurm(workplace, monkeypatch):
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    monkeypatch.setenv("STOW_LAUNCHER", "env")
    script("scontrol", SCONTROL)
    for name in "requeues", "runs":
        Path(name).touch()
    Path("s").mkdir()


def count(name):
    return Path(name).read_text().count("\n")


def allocation(program, *options, status):
    """Gives what was said, and the runs and the requeues so far."""
    script("program", f"echo >>runs; run=$(wc -l <runs); {program}")
    restarts = f"SLURM_RESTART_COUNT={count('requeues')}"
    said = run("env", restarts, "stowage-run", *options, "program", status=status).stderr
    assert not list(Path().glob(".stowage-run.[!.][!.]????"))
    return said, count("runs"), count("requeues")


@pytest.mark.parametrize(
    "commit", [COMMIT, "echo $run >s/local.$((run % 2))", "echo $run >s/local.1"]
)
def test_it_launches_again_while_either_tier_gets_commits(commit):
    program = f"{commit}; exit $((run < 4))"
    assert allocation(program, "--shelf=s", status=0)[1:] == (4, 0)


def test_requeues_that_slurm_makes_count_as_restarts():
    Path("requeues").write_text("\n" * 4)
    said, runs, _ = allocation("exit 0", "--max-restarts=3", status=1)
    assert runs == 0 and "giving up after 4 restarts" in said


def test_a_stop_holds_through_a_requeue_that_slurm_made():
    Path("s/.lock").write_text("process 1 (heat) on host elsewhere in Slurm job 7\n")
    run("stowage", "stop", "s")
    Path("requeues").write_text("\n")
    said, *counts = allocation(f"exec {HEAT}", "--shelf=s", status=75)
    assert counts == [1, 1] and "was asked to stop" in said
    assert Path("s/.stopped").read_text() == "request\n", "a requeue by hand would stop again"


def test_a_failure_that_repeats_gets_two_runs_without_a_commit():
    Path("s/local.0").write_text("of an earlier job")
    said, *counts = allocation(f"((run == 2)) && {COMMIT}; exit 3", "--shelf=s", status=3)
    assert counts == [4, 0]
    assert "two runs in a row made no commit" in said


@pytest.mark.parametrize("change", ["rm -f s/local.$((run % 2))", ": >s/local.$((run % 2))"])
def test_a_local_record_that_goes_or_is_left_empty_is_no_progress(change):
    for slot in 0, 1:
        Path(f"s/local.{slot}").write_text("of an earlier job")
    assert allocation(f"{change}; exit 3", "--shelf=s", status=3)[1:] == (2, 0)


def test_local_commits_to_a_shelf_that_the_command_line_hides_are_progress():
    start = f"{HEAT} --local here --local-every 1000 &"
    kill = "until [[ -s s/local.1 ]]; do sleep 0.05; done; kill -KILL $!; wait"
    program = f"if ((run == 1)); then {start} {kill}; fi; exit 3"
    assert allocation(program, status=3)[1:] == (3, 0)


@pytest.mark.parametrize("most", [0, 2])
def test_commits_alone_do_not_keep_it_going_for_ever(most, monkeypatch):
    monkeypatch.setenv("STOW_MAX_RELAUNCHES", str(most))
    assert allocation(f"{COMMIT}; exit 3", "--shelf=s", status=3)[1:] == (most + 1, 0)


@pytest.mark.parametrize(("options", "status"), [((), 1), (("--shelf=s",), 2)])
def test_bad_usage_and_a_program_with_no_shelf_run_once(options, status):
    assert allocation(f"exit {status}", *options, status=status)[1:] == (1, 0)


def test_a_job_tells_it_of_a_shelf_that_the_command_line_hides():
    program = "stowage-heat --size 9 --steps $((run < 3 ? run : 2)) --shelf 'a b'; exit 1"
    assert allocation(program, status=1)[1:] == (4, 0)


@pytest.mark.parametrize("end", ["wait $heat", "kill -KILL $heat; exit 1"])
def test_a_stop_is_for_good_even_if_the_run_dies_before_it(end):
    ask = "until stowage checkpoint s --wait 100; do sleep 0.05; done; stowage stop s"
    said, *counts = allocation(f"{HEAT} & heat=$!; {ask}; {end}", status=None)
    assert counts == [1, 0]
    assert "was asked to stop" in said
    # But it does not hold for the next job.
    assert allocation(f"{COMMIT.replace('$run', '99')}; exit 75", "--shelf=s", status=75)[2] == 1


@pytest.mark.parametrize(
    "setting", ["STOW_DEADLINE=2020-01-01T00:00", "STOW_TIME_LIMIT=0", "STOW_MARGIN=1h"]
)
def test_settings_that_leave_no_time_end_the_job(setting):
    said, *counts = allocation(f"{setting} {HEAT}", "--shelf=s", status=75)
    assert counts == [1, 0]
    assert "leaves no time" in said


def test_a_run_that_starts_late_in_its_allocation_is_requeued():
    late = "SLURM_JOB_START_TIME=1000000000 STOW_MARGIN=1h"
    assert allocation(f"{late} {HEAT}", "--shelf=s", status=75)[1:] == (1, 1)


def test_runs_that_a_signal_ends_before_a_commit_are_requeued_three_times_in_a_row(monkeypatch):
    for requeues in range(1, 7):
        program = f"((run == 2)) && {COMMIT}; {SIGNAL_WRAPPER}"
        with monkeypatch.context() as patch:
            if requeues == 4:
                patch.setenv("PREEMPTED", "1000000000")  # which does not count
            assert allocation(program, "--shelf=s", status=75)[1:] == (requeues, requeues)
    said, *counts = allocation(SIGNAL_WRAPPER, "--shelf=s", status=1)
    assert counts == [7, 6]
    assert "4 allocations in a row ended before a commit" in said
    assert not list(Path().glob(".stowage-run.*"))


@pytest.mark.parametrize(
    ("version", "options", "signal"),
    [
        ("HYDRA build details:", (), "USR1"),
        ("Intel(R) MPI Library", (), "USR1"),
        ("mpirun (Open MPI) 4.1.4", (), "USR2"),
        ("another", ("--signal=usr1",), "USR1"),
    ],
)
def test_the_launcher_gets_the_signal_that_it_passes_on(version, options, signal):
    script("mpirun", f'[[ $1 != --version ]] || exec echo {shlex.quote(version)}; exec "$@"')
    program = (
        f"trap 'touch heard; exit 75' {signal}; kill -USR2 $PPID; while sleep 0.05; do :; done"
    )
    assert allocation(program, "--launcher=mpirun", *options, status=75)[1:] == (1, 1)
    assert Path("heard").exists()


@pytest.mark.parametrize("variable", ["SRUN_CPUS_PER_TASK", "SLURM_CPUS_PER_TASK"])
def test_srun_is_told_the_cpus_of_a_task(variable):
    script("srun", 'echo "$@"')
    settings = "SLURM_MPI_TYPE=none", "STOW_LAUNCHER=srun", f"{variable}=8"
    assert "--cpus-per-task=8" in run("env", *settings, "stowage-run", "true").stdout.split()
