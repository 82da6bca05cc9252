"""Submitting and watching jobs in the Slurm that `with_slurm` starts."""

import os
import re
import shlex
import time
from pathlib import Path

import pytest
from programs import TIMEOUT, run

ACTIVE = {"PENDING", "CONFIGURING", "RUNNING", "SIGNALING", "COMPLETING"}


class Job:
    def __init__(self, number, log):
        self.number, self.log_path = number, Path(log).absolute()

    @property
    def log(self):
        return self.log_path.read_text() if self.log_path.exists() else ""

    def record(self):
        seconds = {**os.environ, "SLURM_TIME_FORMAT": "%s"}
        text = run("scontrol", "show", "job", self.number, env=seconds).stdout
        return dict(re.findall(r"(?<!\S)(\w+)=(\S*)", text))

    def wait_for(self, condition):
        """Gives the first record that satisfies it. Fails at once if the job is over."""
        give_up = time.monotonic() + TIMEOUT
        while not condition(record := self.record()):
            if record["JobState"] not in ACTIVE or time.monotonic() > give_up:
                pytest.fail(f"job {self.number} is {record['JobState']}:\n{self.log}")
            time.sleep(0.1)
        return record

    def wait_for_rest(self):
        """Its state and restart count, once it has ended or has been requeued."""

        def is_at_rest(record):
            is_requeued = record["JobState"] == "PENDING" and record["Reason"] == "BeginTime"
            is_held = is_requeued and int(record["EligibleTime"]) > time.time() + 60
            return is_held or record["JobState"] not in ACTIVE

        record = self.wait_for(is_at_rest)
        return record["JobState"], int(record["Restarts"])

    def assert_requeued(self, restarts=1):
        assert self.wait_for_rest() == ("PENDING", restarts), self.log

    def assert_ended(self, state, restarts=0, status=None):
        assert self.wait_for_rest() == (state, restarts), self.log
        assert status is None or self.record()["ExitCode"] == f"{status}:0", self.log

    def update(self, *settings):
        run("scontrol", "update", f"JobId={self.number}", *settings)

    def release(self):
        """A node refuses a job in the second in which it ended there."""
        self.update("StartTime=now+1")

    def cancel(self, *options):
        run("scancel", *options, self.number)


def sbatch(*words, log="slurm-{}.out", **options):
    number = run("sbatch", "--parsable", *words, **options).stdout.strip()
    return Job(number, log.format(number))


def submit(script, *options):
    """By default with one task on each node."""
    Path("job.sbatch").write_text(f"#!/bin/bash\n{script}\n")
    return sbatch("--nodes=2", "--ntasks-per-node=1", "--requeue", *options, "job.sbatch")


def wrap(*words):
    return f"exec stowage-run {shlex.join(str(word) for word in words)}"


def submit_gated(*options):
    """Waits until its tasks run. Whatever they are sent, they go on until `open_gate`."""
    task = "trap '' USR2 TERM; touch up.$SLURM_PROCID; until [ -e gate ]; do sleep 0.1; done"
    job = submit(wrap("sh", "-c", f"{task}; exit 75"), *options)
    job.wait_for(lambda _: len(list(Path().glob("up.*"))) == 2)
    return job


def open_gate():
    Path("gate").touch()
