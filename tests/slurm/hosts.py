"""The sandbox's nodes. They share its process ids, but each has its own host name."""

import contextlib
import os
import signal
from pathlib import Path

from programs import run


def processes_on(node, name=None):
    keeper = int(Path(os.environ["CLUSTER_DIR"], "pid", node).read_text())
    wanted = os.readlink(f"/proc/{keeper}/ns/uts")
    for process in Path("/proc").glob("[0-9]*"):
        try:
            is_named = name is None or (process / "comm").read_text() == f"{name}\n"
            if is_named and os.readlink(process / "ns/uts") == wanted:
                yield int(process.name)
        except (FileNotFoundError, ProcessLookupError):
            continue


def ranks_on(node):
    return list(processes_on(node, "stowage-heat"))


def kill_host(node, silently):
    """The others see its connections close, unless it goes silently, as in a power cut."""
    if silently:
        run(os.environ["CLUSTER_RSH"], node, "PATH=$PATH:/usr/sbin ip link set eth0 down")
    victims = list(processes_on(node))
    for number in signal.SIGSTOP, signal.SIGKILL:
        for victim in victims:
            with contextlib.suppress(ProcessLookupError):
                os.kill(victim, number)
