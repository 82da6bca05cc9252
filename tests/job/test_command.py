"""stowage checkpoint and stowage stop, and what stowage ls says of jobs."""

import contextlib
import os
import re
import signal
from pathlib import Path

import h5py
import pytest
from command import FAILURE, STOWAGE, USAGE, as_json, complaint, lines, stowage
from jobs import puppet, until
from programs import TIMEOUT
from sharing import outcome, started

ADVICE = {"checkpoint": "commit", "stop": "stop"}
both = pytest.mark.parametrize("verb", ADVICE)


def request(verb):
    return Path(f"s/.request-{ADVICE[verb]}")


@contextlib.contextmanager
def waiting(verb):
    with started(STOWAGE, verb, "s", "--wait", TIMEOUT) as asker:
        until(request(verb).exists, asker)
        yield asker


@contextlib.contextmanager
def paused(process):
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    yield
    process.send_signal(signal.SIGCONT)


@both
def test_a_request_reaches_a_job_with_no_generation_yet(verb):
    with puppet() as job:
        assert job.do("check") == "go on"
        result = stowage(verb, "s")
        assert re.fullmatch(rf"asked process {job.process.pid} \(job_puppet\) .*\n", result.stdout)
        assert result.stdout.endswith("to commit and stop\n" if verb == "stop" else "to commit\n")
        assert result.stderr == ""
        assert job.do("check") == ADVICE[verb]
        assert not request(verb).exists()


def test_checkpoint_waits_for_a_new_generation():
    with puppet() as job:
        for generation in 1, 2:
            with waiting("checkpoint") as asker:
                assert job.do("check") == "commit"
                job.do("commit")
                assert outcome(asker) == (0, f"committed s@{generation}\n", "")
        assert job.do("check") == "go on"


def test_stop_waits_until_the_shelf_is_closed():
    with puppet() as job, waiting("stop") as asker:
        assert job.do("check") == "stop"
        for _ in range(5):
            job.do("commit")
        assert asker.poll() is None
        job.close()
        assert outcome(asker) == (0, "stopped at s@5\n", "")


def test_stop_sees_the_end_of_a_job_that_has_a_successor():
    with puppet() as job, waiting("stop") as asker, contextlib.ExitStack() as stack:
        with paused(asker):
            assert job.do("check") == "stop"
            job.do("commit")
            job.close()
            successor = stack.enter_context(puppet())
        assert outcome(asker) == (0, "stopped at s@1\n", "")
        assert successor.do("check") == "go on"


@both
def test_without_a_job_nothing_is_left(verb):
    assert "no such directory" in complaint(verb, "s")
    assert not Path("s").exists()
    with puppet() as job:
        job.do("commit")
        job.close()
    for wait in (), ("--wait", TIMEOUT):
        assert "no program" in complaint(verb, "s", *wait)
    assert sorted(os.listdir("s")) == ["00000001.h5", "latest.h5"]


@both
def test_a_killed_job_is_no_job(verb):
    with puppet() as job:
        job.kill()
    assert "no program" in complaint(verb, "s")
    assert not request(verb).exists()


@both
@pytest.mark.parametrize("last_act", ["check", "commit"])
def test_a_job_that_is_killed_during_the_wait_has_failed(verb, last_act):
    with puppet() as job, waiting(verb) as asker:
        job.do(last_act)  # it takes the request, or commits for reasons of its own
        job.kill()
        status, out, err = outcome(asker)
    assert (status, out) == (FAILURE, "")
    assert "ended without" in err


def test_a_lock_from_another_host_may_be_alive():
    Path("s").mkdir()
    Path("s/.lock").write_text("process 7 (solver) on host elsewhere in Slurm job 47\n")
    result = stowage("stop", "s")
    assert "process 7 (solver) on host elsewhere" in result.stdout
    assert "may have ended" in result.stderr
    assert Path("s/.stopped").read_text() == "request to job 47\n"


@both
def test_a_request_stands_after_a_timeout(verb):
    with puppet() as job:
        assert "has not looked" in complaint(verb, "s", "--wait", 0.01)
        assert job.do("check") == ADVICE[verb]


@both
@pytest.mark.parametrize("commits", [False, True])
def test_a_program_that_never_looks_succeeds_if_it_ends_with_a_commit(verb, commits):
    with puppet() as job, waiting(verb) as asker:
        if commits:
            job.do("commit")
        job.close()
        assert outcome(asker)[0] == (0 if commits else FAILURE)


@both
@pytest.mark.parametrize("end", ["close", "kill"])
def test_a_stale_request_is_not_for_the_next_run(verb, end):
    with puppet() as job:
        stowage(verb, "s")
        getattr(job, end)()

    def clock_has_moved():
        Path("s/probe").touch()
        return Path("s/probe").stat().st_mtime_ns > request(verb).stat().st_mtime_ns

    until(clock_has_moved)
    with puppet() as job:
        assert job.do("check") == "go on"
        assert not Path("s/.stopped").exists()
        stowage(verb, "s")
        assert job.do("check") == ADVICE[verb]


@both
def test_bad_usage(verb):
    for words in (), ("s@1",), ("s", "t"), ("s", "--wait", "soon"), ("s", "--wait", "-1"):
        stowage(verb, *words, status=USAGE)


@pytest.mark.parametrize(
    ("variables", "job", "restarts"),
    [
        ({}, None, None),
        ({"SLURM_RESTART_COUNT": 2}, None, None),
        ({"SLURM_JOB_ID": ""}, None, None),
        ({"SLURM_JOB_ID": "7" * 64}, None, None),
        ({"SLURM_JOB_ID": "4\x1b7"}, None, None),
        ({"SLURM_JOB_ID": 4711}, "4711", 0),
        ({"SLURM_JOB_ID": 4711, "SLURM_RESTART_COUNT": 12}, "4711", 12),
        ({"SLURM_JOB_ID": "7" * 63, "SLURM_RESTART_COUNT": "many"}, "7" * 63, 0),
    ],
)
def test_each_generation_records_its_own_job(variables, job, restarts):
    for settings in {"SLURM_JOB_ID": 1, "SLURM_RESTART_COUNT": 5}, variables:
        with puppet(SLURM_JOB_END_TIME=2**40, **settings) as writer:
            writer.do("commit")
            writer.close()
    with h5py.File("s/latest.h5") as file:
        stored = file[".stowage"].attrs
        assert (stored.get("job"), stored.get("restarts")) == (job and job.encode(), restarts)
    listed = as_json("ls", "s")["generations"]
    assert [(g["job"], g["restarts"]) for g in listed] == [("1", 5), (job, restarts)]
    assert [line.split()[-2:] for line in lines("ls", "s")[:3]] == [
        ["job", "restarts"],
        ["1", "5"],
        [job, str(restarts)] if job else ["-", "-"],
    ]
