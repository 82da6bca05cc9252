"""The rules of stowage-run in a job, with shell commands for programs."""

import os
import re
import shlex
import shutil
import signal
from pathlib import Path

from jobs import Job, open_gate, submit, submit_gated, wrap

AWKWARD = ["two words", "", "it's", '"quoted"', "$HOME", "*", "back\\slash", "a\nb", "--help", ""]


def exits(status, *options):
    return wrap(*options, "sh", "-c", f"exit {status}")


def test_it_requeues_on_75_and_on_nothing_else():
    resumable = submit(exits(75))
    finished = submit(exits(0))
    failures = {status: submit(exits(status)) for status in (1, 74, 76)}
    failures[137] = submit(wrap("sh", "-c", "kill -KILL $$"))
    failures[127] = submit(wrap("--launcher", "no-such-launcher", "true"))
    resumable.assert_requeued()
    finished.assert_ended("COMPLETED")
    for status, job in failures.items():
        job.assert_ended("FAILED", status=status)


def test_it_gives_up_after_so_many_restarts():
    jobs = [submit(exits(75, "--max-restarts=1")), submit(f"STOW_MAX_RESTARTS=1 {exits(75)}")]
    for job in jobs:
        job.assert_requeued()
        job.release()
    for job in jobs:
        job.assert_ended("FAILED", restarts=1, status=1)
        assert "giving up after 1 restarts" in job.log
    assert not list(Path().glob("*.earlier"))


def test_it_gives_up_when_a_run_adds_no_generation():
    def adds_the_same_one(shelf):
        Path(shelf).mkdir()
        Path(shelf, "00000008.h5").touch()
        return ["sh", "-c", f"touch '{shelf}/00000009.h5'; exit 75", "sh"]

    jobs = {
        "a b": submit(wrap("--shelf", "a b", *adds_the_same_one("a b"))),
        "c": submit(wrap(*adds_the_same_one("c"), "--shelf", "c")),
        "d": submit(wrap(*adds_the_same_one("d"), "--shelf=d")),
    }
    for job in jobs.values():
        job.assert_requeued()
        job.release()
    for shelf, job in jobs.items():
        job.assert_ended("FAILED", restarts=1, status=1)
        assert f"this run added no generation to {shelf}\n" in job.log


def test_arguments_arrive_intact():
    script = 'printf "%s\\0" "$@" >"$0.$(uname -n)"'
    jobs = {
        launcher: submit(wrap("--launcher", launcher, "--", "sh", "-c", script, launcher, *AWKWARD))
        for launcher in ("srun", "mpirun")
    }
    for launcher, job in jobs.items():
        job.assert_ended("COMPLETED")
        for node in ("node1", "node2"):
            assert Path(f"{launcher}.{node}").read_text().split("\0") == [*AWKWARD, ""]


def test_an_array_requeues_only_the_element_that_asks():
    """The last element has the array's own number, and asks when the others have ended."""
    others_ended = (
        "until [ $(squeue -h -r -j $SLURM_ARRAY_JOB_ID | wc -l) = 1 ]; do sleep 0.1; done"
    )
    task = f"[ $SLURM_ARRAY_TASK_ID = 2 ] || exit 0; {others_ended}; exit 75"
    array = submit(wrap("sh", "-c", task), "--array=0-2", "--nodes=1").number
    *others, last = (Job(f"{array}_{i}", f"slurm-{array}_{i}.out") for i in range(3))
    last.assert_requeued()
    assert last.record()["JobId"] == array
    for other in others:
        other.assert_ended("COMPLETED")


def test_it_requeues_while_slurm_is_still_delivering_a_signal():
    """Slurm sends CONT before a --signal, and calls the job SIGNALING until every node has it."""
    job = submit_gated()
    daemon = int(Path(os.environ["CLUSTER_DIR"], "slurm/slurmd-node2.pid").read_text())
    os.kill(daemon, signal.SIGSTOP)
    try:
        job.cancel("--signal=CONT")
        open_gate()
        job.wait_for(lambda _: "requeueing" in job.log)
    finally:
        os.kill(daemon, signal.SIGCONT)
    job.assert_requeued()


def test_it_says_when_it_cannot_requeue():
    Path("bin").mkdir()
    for program in "stowage-run srun setsid readlink date sleep sh tee grep mktemp rm".split():
        Path("bin", program).symlink_to(shutil.which(program))
    jobs = {
        "cannot requeue": submit(exits(75), "--no-requeue"),
        "cannot reach Slurm": submit(f"PATH=$PWD/bin; {exits(75)}"),
    }
    for message, job in jobs.items():
        job.assert_ended("FAILED", status=75)
        assert re.search(f"{message}.*; submit the job again", job.log), job.log


def test_a_signal_before_the_launch_requeues_without_a_run():
    """The wrapper runs `date` just before the launch."""
    Path("bin").mkdir()
    Path("bin/date").write_text("#!/bin/sh\nkill -USR1 $WRAPPER\n")
    os.chmod("bin/date", 0o755)
    job = submit(f"export WRAPPER=$$ PATH=$PWD/bin:$PATH; {wrap('--shelf=none', 'touch', 'ran')}")
    job.assert_requeued()
    assert not Path("ran").exists()


def test_a_signal_that_kills_ranks_with_no_job_yet_requeues():
    jobs = [
        submit(wrap("--launcher", launcher, "--shelf=none", "sh", "-c", f"kill -{name} $$"))
        for launcher, name in (("srun", "USR1"), ("srun", "TERM"), ("mpirun", "USR2"))
    ]
    for job in jobs:
        job.assert_requeued()
        assert "relaunch" not in job.log


def test_a_job_that_is_cancelled_just_before_its_requeue_stays_cancelled():
    Path("bin").mkdir()
    Path("bin/scontrol").write_text(
        '#!/bin/sh\n[ "$1" != requeue ] || scancel $SLURM_JOB_ID\n'
        f'exec {shutil.which("scontrol")} "$@"\n'
    )
    os.chmod("bin/scontrol", 0o755)
    job = submit(f"PATH=$PWD/bin:$PATH; {exits(75)}")
    job.assert_ended("CANCELLED")
    assert "not requeueing: the job was cancelled" in job.log


def test_a_job_is_not_taken_for_the_one_that_submitted_it():
    """It inherits that one's restart count and place in an array."""
    task = wrap("--max-restarts=1", "sh", "-c", "echo count=$SLURM_RESTART_COUNT; exit 75")
    Path("child.sbatch").write_text(f"#!/bin/bash\n{task}\n")
    script = f'[ "$SLURM_RESTART_COUNT" ] || {exits(75)}\nsbatch --parsable child.sbatch >child'
    array = submit(script, "--array=3", "--nodes=1").number
    parent = Job(f"{array}_3", f"slurm-{array}_3.out")
    parent.assert_requeued()
    parent.release()
    parent.assert_ended("COMPLETED", restarts=1)
    number = Path("child").read_text().strip()
    child = Job(number, f"slurm-{number}.out")
    child.assert_requeued()
    assert "count=0\n" in child.log
    parent.assert_ended("COMPLETED", restarts=1)


def test_the_tasks_get_the_environment_of_a_script_that_got_none():
    start = f"export PATH={shlex.quote(os.environ['PATH'])} MODULE=loaded"
    job = submit(f"{start}; {wrap('printenv', 'MODULE')}", "--export=NONE")
    job.assert_ended("COMPLETED")
    assert job.log.count("loaded\n") == 2


def test_it_asks_again_when_the_controller_misses_a_requeue():
    Path("bin").mkdir()
    Path("bin/scontrol").write_text(
        '#!/bin/sh\n[ "$1" = requeue ] && mkdir missed && exit 1\n'
        f'exec {shutil.which("scontrol")} "$@"\n'
    )
    os.chmod("bin/scontrol", 0o755)
    submit(f"PATH=$PWD/bin:$PATH; {exits(75)}").assert_requeued()
    assert Path("missed").exists()
