"""Jobs on the shelf "s" that a test moves step by step."""

import contextlib
import time

from programs import BUILD, TIMEOUT
from sharing import started


def until(condition, *processes):
    """Waits for the condition, which must come true while the processes run."""
    give_up = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < give_up
        for process in processes:
            assert process.poll() is None, process.communicate()
        time.sleep(0.005)


class Puppet:
    def __init__(self, process):
        self.process = process
        assert process.stdout.readline() == "ready\n"

    def do(self, line):
        print(line, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()

    def close(self):
        self.process.stdin.close()
        assert self.process.wait(TIMEOUT) == 0

    def kill(self):
        self.process.kill()
        self.process.wait(TIMEOUT)


@contextlib.contextmanager
def puppet(**variables):
    settings = (f"{name}={value}" for name, value in variables.items())
    with started("env", *settings, BUILD / "tests/bin/job_puppet", "s") as process:
        yield Puppet(process)
