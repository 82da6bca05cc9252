"""For tests of programs that share memory, and so run side by side."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

from programs import BUILD, TIMEOUT

SHARER = BUILD / "tests/bin/command_sharer"
# Runs an MPI program as a single process, which a test can then signal. As in testbed/launch, MPI's
# own leaks are overlooked.
ALONE = "env", "ASAN_OPTIONS=detect_leaks=0", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self"


@contextlib.contextmanager
def started(*command, **options):
    """A process with pipes. If it is still there at the end, it is asked to stop."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    words = [str(word) for word in command]
    with subprocess.Popen(words, encoding="utf-8", **{**pipes, **options}) as child:
        try:
            yield child
        finally:
            child.terminate()
            child.send_signal(signal.SIGCONT)


def outcome(child):
    """Its exit status, and the rest of its stdout and stderr."""
    out, err = child.communicate(timeout=TIMEOUT)
    return child.returncode, out, err


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def full_pipe():
    """Its two ends. A write blocks until the other end is read."""
    reader, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, b"\n" * 4096)
    for end in reader, writer:
        os.set_blocking(end, True)
    return open(reader), open(writer, "w")


def wait_until_asking(watcher):
    """Once a watcher has mapped its snapshot, it asks for a step before it sleeps."""
    process = Path(f"/proc/{watcher.pid}")
    wait_until(lambda: ":snapshot-" in (process / "maps").read_text())
    wait_until(lambda: (process / "stat").read_text().rpartition(")")[2].split()[0] == "S")
