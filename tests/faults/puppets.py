"""Jobs of puppet.c: starting them, giving them orders and hearing their answers."""

import contextlib
import os
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
import traces
from model import FEW_CELLS
from programs import BUILD, LAUNCH, SKIPPED

PUPPET = BUILD / "tests/bin/faults_puppet"
PATIENCE = 60  # seconds, after which a job counts as hung
OK, NOT_FOUND, IO, CONFLICT = 0, 5, 6, 8


class Killed(Exception):
    """A rank got SIGKILL, and the whole job or its understudy has ended."""


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.0005)


def is_readable(connection, seconds=0):
    return bool(select.select([connection], [], [], seconds)[0])


@dataclass
class Answer:
    status: int
    texts: list  # one for each rank

    def told(self):
        """What each rank told."""
        assert self.status == OK, self.texts[0]
        pairs = [[word.split("=") for word in text.split()] for text in self.texts]
        return [{key: int(value) for key, value in rank} for rank in pairs]

    def assert_refused(self, status, *words):
        assert self.status == status, self.texts[0]
        for text in self.texts:
            assert all(str(word) in text for word in words), f"not all of {words} are in: {text}"


class Job:
    """With no `ranks` it is one process that never starts MPI."""

    def __init__(self, ranks=None, hosts=1, cells=FEW_CELLS, env=None):
        self.cells, self.ranks = cells, []
        self.office = Path(tempfile.mkdtemp(prefix="stowage-"))  # a socket's path must be short
        command = [PUPPET, self.office, cells, "mpi" if ranks else "alone"]
        launcher = [LAUNCH, ranks, hosts] if ranks else []
        with socket.socket(
            socket.AF_UNIX, socket.SOCK_SEQPACKET
        ) as door, contextlib.ExitStack() as undo:
            door.bind(str(self.office / "socket"))
            door.listen()
            with open(self.office / "output", "w") as output:
                self.process = subprocess.Popen(
                    [str(word) for word in launcher + command],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env={**os.environ, **(env or {})},
                    start_new_session=True,
                )
            undo.callback(self.destroy)
            arrivals = dict(self.admit(door) for _ in range(ranks or 1))
            undo.pop_all()
        self.ranks = [arrivals[f"0 rank={rank} "] for rank in range(len(arrivals))]

    def admit(self, door):
        wait_until(lambda: is_readable(door, 0.05) or self.process.poll() is not None, "a rank")
        if self.process.returncode == SKIPPED:
            pytest.skip(self.output())
        assert self.process.returncode is None, self.output()
        connection = door.accept()[0]
        connection.settimeout(PATIENCE)
        return self.hear(connection), connection

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        try:
            if error is None and self.process.returncode is None:
                self.hang_up()
                assert self.process.wait(PATIENCE) == 0, self.output()
                assert "HDF5" not in self.output(), "HDF5 must never print, even at exit"
        finally:
            self.destroy()

    def hang_up(self):
        for connection in self.ranks:
            connection.close()

    def destroy(self):
        self.hang_up()
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGTERM)  # mpiexec then ends its ranks
            self.process.wait(PATIENCE)
        shutil.rmtree(self.office)

    def output(self):
        return (self.office / "output").read_text() + self.take("stderr")

    def take(self, name):
        """Empties a file that the ranks append to."""
        with open(self.office / name, "a+") as file:
            file.seek(0)
            text = file.read()
            file.truncate(0)
        return text

    @staticmethod
    def hear(connection):
        with contextlib.suppress(ConnectionResetError):
            return connection.recv(1 << 16).decode()
        return ""

    def send(self, *words, ranks=None):
        for rank in range(len(self.ranks)) if ranks is None else ranks:
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                self.ranks[rank].send("\t".join(map(str, words)).encode())

    def receive(self, ranks=None):
        """Every rank must give the same status."""
        heard = [self.hear(self.ranks[rank]) for rank in ranks or range(len(self.ranks))]
        if not all(heard):
            self.await_death()
            raise Killed
        if heard == [f"{OK} signal={signal.SIGKILL:d} "]:  # an understudy's
            raise Killed
        statuses, texts = zip(*(answer.split(" ", 1) for answer in heard))
        assert len(set(statuses)) == 1, heard
        return Answer(int(statuses[0]), list(texts))

    def await_death(self):
        status = self.process.wait(PATIENCE)
        output = self.output()
        if status in (signal.SIGKILL, 255):  # MPICH's launcher, on one host or on several
            assert f"EXIT CODE: {signal.SIGKILL:d}\n" in output, output
        elif "peer process has unexpectedly disconnected" in output:  # Open MPI 5 may abort first
            assert status != 0, output
        else:
            assert status in (-signal.SIGKILL, 128 + signal.SIGKILL), output

    def ask(self, *words, ranks=None):
        self.send(*words, ranks=ranks)
        return self.receive(ranks)

    def do(self, *words, ranks=None):
        """For an order that must succeed. Gives what the first rank told."""
        return self.ask(*words, ranks=ranks).told()[0]

    def watch(self, shelf, *rules, ranks=None):
        """Begins a new trace. saboteur.h describes the rules."""
        if not self.do("watch", shelf, *rules, ranks=ranks)["watching"]:
            pytest.skip("this kernel or container does not allow a seccomp listener")
        self.take("trace")

    def trace(self):
        return traces.parse((self.office / "trace").read_text())

    def is_held(self, rank=0):
        return (self.office / f"held.{rank}").exists()

    def release(self, rank=0):
        (self.office / f"held.{rank}").unlink()

    def ask_with_interlude(self, words, interlude, ranks=None):
        """Calls `interlude` if a rule holds the job up on its way to the answer."""
        self.send(*words, ranks=ranks)
        first = self.ranks[ranks[0] if ranks else 0]
        wait_until(lambda: is_readable(first) or self.is_held(), "an answer or a hold")
        if self.is_held():
            interlude()
            self.release()
        return self.receive(ranks)
