"""stowage-heat in a job. It has endless steps until a test sets an end, so it never ends early."""

import json
import re
from pathlib import Path

from apps.diffusion import assert_same_bits, committed
from jobs import submit
from programs import BUILD, launch, run

ENDLESS = 10**15
SIZE = "3001,2"  # so long that the field is still changing after millions of steps
BIN = BUILD / "bin"


class Heat:
    def __init__(self, name="run", size=SIZE):
        self.shelf, self.size = Path(f"{name}.shelf").absolute(), size
        self.steps_file = Path(f"{name}.steps").absolute()
        self.steps_file.write_text(str(ENDLESS))

    def flags(self, steps):
        return ["--size", self.size, "--shelf", self.shelf.name, "--keep", "all", "--steps", steps]

    def submit(self, *options, start="exec stowage-run", more=""):
        flags = " ".join(self.flags(f"$(<{self.steps_file.name})"))
        return submit(f"{start} stowage-heat {flags} {more}", *options)

    def ask_to_commit(self, *options):
        return run(BIN / "stowage", "checkpoint", self.shelf, *options, status=None).returncode == 0

    def wait_until_stepping(self, job):
        """All ranks have their handlers once it has answered a request."""
        job.wait_for(lambda _: self.ask_to_commit("--wait", 100))

    def wait_for_relaunch(self, job, count):
        job.wait_for(lambda _: job.log.count("resumed step=") >= count)
        assert f"stowage-run: relaunch {count}, " in job.log
        self.wait_until_stepping(job)

    def stop_for_good(self, job, restarts=0):
        run(BIN / "stowage", "stop", self.shelf)
        job.assert_ended("FAILED", restarts, status=75)
        self.assert_stopped(job, "a request")
        assert "was asked to stop" in job.log

    @property
    def step(self):
        return int(committed(self.shelf)[0])

    def generations(self):
        return json.loads(run(BIN / "stowage", "ls", self.shelf, "--json").stdout)["generations"]

    def newest(self):
        """Its job, restart count and number of ranks."""
        newest = self.generations()[-1]
        return newest["job"], newest["restarts"], newest["ranks"]

    def assert_stopped(self, job, cause):
        stops = re.findall(r"^stopped step=(\d+) by (.*)$", job.log, re.MULTILINE)
        assert stops and int(stops[-1][0]) == self.step, job.log
        assert re.fullmatch(cause, stops[-1][1]), job.log

    def set_end(self, resumed_step=None):
        self.resumed_step = resumed_step or self.step
        self.last_step = self.resumed_step + 20
        self.steps_file.write_text(str(self.last_step))

    def assert_finished(self, job, restarts=0):
        job.assert_ended("COMPLETED", restarts)
        assert f"resumed step={self.resumed_step}\n" in job.log
        assert self.step == self.last_step
        straight = self.shelf.with_suffix(".straight")
        flags = ["--size", self.size, "--steps", self.last_step, "--shelf", straight]
        launch(1, BIN / "stowage-heat", *flags)
        assert_same_bits(committed(self.shelf)[1], committed(straight)[1])

    def finish(self, job, restarts=1):
        """Lets a requeued job run to an end."""
        self.set_end()
        job.release()
        self.assert_finished(job, restarts)
