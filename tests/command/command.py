"""Running the stowage command."""

import contextlib
import fcntl
import json
import os
import pty
import struct
import subprocess
import termios

from programs import BUILD, TIMEOUT, run

STOWAGE = BUILD / "bin/stowage"
FAILURE, USAGE = 1, 2


def stowage(*words, status=0, **options):
    result = run(STOWAGE, *words, status=status, **options)
    # A sanitizer's report also exits with 1.
    assert all(line.lower().startswith("stowage: ") for line in result.stderr.splitlines())
    return result


def lines(*words, **options):
    return stowage(*words, **options).stdout.splitlines()


def not_json(word):
    raise AssertionError(f"{word} is not JSON")


def as_json(*words, **options):
    return json.loads(stowage(*words, "--json", **options).stdout, parse_constant=not_json)


def complaint(*words, status=FAILURE, **options):
    """The last line on stderr."""
    return stowage(*words, status=status, **options).stderr.splitlines()[-1]


def by_name(entries):
    return {entry["name"]: entry for entry in entries}


def on_a_terminal(*words, stream, size=(24, 80), **variables):
    """What `stream`, which is "stdout" or "stderr", shows on a terminal of that size."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", *size, 0, 0))
    environment = {**os.environ, "TERM": "xterm", "COLORTERM": "", "NO_COLOR": "", **variables}
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, stream: theirs}
    child = subprocess.Popen([STOWAGE, *map(str, words)], env=environment, **streams)
    os.close(theirs)
    shown = bytearray()
    with contextlib.suppress(OSError):  # Linux reports the end as an error
        while chunk := os.read(ours, 65536):
            shown += chunk
    os.close(ours)
    assert child.wait(TIMEOUT) == 0
    return shown.decode().replace("\r\n", "\n")
