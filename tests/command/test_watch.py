"""stowage watch, on arrays that are known at every step."""

import os
import pty
import re
import shlex
import signal
from pathlib import Path

import numpy as np
import pytest
from command import FAILURE, STOWAGE, USAGE, complaint, lines, on_a_terminal, stowage
from programs import TIMEOUT, launch
from sharing import ALONE, SHARER, full_pipe, outcome, started, wait_until, wait_until_asking
from shelves import assert_same, commit

CELLS = 1 + 10 * np.arange(8)[:, None] + np.arange(3)
ARRAYS = {"reals": CELLS.astype("f4"), "integers": CELLS.astype("i2")}
QUICKLY = "--interval", 0


@pytest.fixture
def job(shm):
    with started(*ALONE, SHARER, "publish", "last") as publisher:
        assert publisher.stdout.readline() == "ready\n"
        yield publisher
        assert publisher.poll() is not None or not list(shm.glob("*:snapshot-*"))
        Path("last").touch()
        outcome(publisher)


def steps(text):
    return [int(step) for step in re.findall(r", step (\d+)", text)]


def test_frames_are_what_show_draws(job):
    commit("s", ARRAYS)

    def shown(*flags):
        return stowage("show", "s", "reals", *flags).stdout.replace("generation 1", "step K")

    def watched(*flags):
        text = stowage("watch", "reals", *flags).stdout
        assert steps(text) == sorted(set(steps(text)))
        return re.sub(r"step \d+", "step K", text)

    assert watched("--frames", 3, *QUICKLY) == "\n".join([shown()] * 3)
    for flags in (), ("--slice", "::-2,1:"), ("--slice", "-1"), ("--slice", "2,2"):
        assert watched("--once", *flags) == shown(*flags)
    assert "does not fit" in complaint("watch", "reals", "--slice", 8, status=USAGE)

    words = "watch", "reals", "--frames", 3, *QUICKLY
    before, *frames = on_a_terminal(*words, stream="stdout").split("\r\x1b[?7l")
    still = on_a_terminal("show", "s", "reals", stream="stdout").replace("generation 1", "step K")
    back = f"\x1b[{len(still.splitlines())}A"
    frames = [re.sub(r"step \d+", "step K", frame).replace("\x1b[K", "") for frame in frames]
    assert (before, frames) == ("", [f"{still}\x1b[J\x1b[?7h{up}" for up in (back, back, "")])
    assert "\x1b" not in on_a_terminal(*words, stream="stdout", TERM="dumb")


def test_a_snapshot_is_saved_whole_or_sliced(job):
    for name, array in ARRAYS.items():
        for flags, cells in ((), array), (("--slice", "::-3,1:"), array[::-3, 1:]):
            result = stowage("watch", name, "--once", "--npy", "o.npy", *flags)
            assert re.fullmatch(r"step=\d+\n", result.stdout + result.stderr)
            assert_same(np.load("o.npy"), cells)
    result = stowage("watch", "reals", "--npy", "absent/o.npy", status=FAILURE)
    assert (result.stdout, "cannot write absent/o.npy" in result.stderr) == ("", True)


def test_a_wrong_name_gets_the_right_ones(job, shm, monkeypatch):
    message = complaint("watch", "real", "--wait", 0.05)
    assert message.endswith('"real" appeared within 0.05 s; this node has "integers", "reals"')
    assert "in namespace a " in complaint("watch", "reals", "--wait", 0, "--namespace", "a")
    assert complaint("watch", "reals", "--wait", 0, "--dir", ".").endswith("has none")
    monkeypatch.setenv("STOW_SHM_DIR", "absent")
    assert "directory" in complaint("watch", "reals", "--wait", 1e6)
    assert lines("watch", "reals", "--once", "--dir", shm)


def watching(*flags, **options):
    # A test that was started in the background would pass on that SIGINT is ignored.
    return started("env", "--default-signal", STOWAGE, "watch", "reals", *flags, **options)


@pytest.mark.parametrize("dies", [False, True])
def test_it_ends_with_the_simulation_even_between_frames(job, dies):
    with watching("--interval", 1e6) as watcher:
        assert watcher.stdout.readline().startswith("reals: ")
        job.kill() if dies else Path("last").touch()
        status, _, said = outcome(watcher)
    outcome(job)
    assert status == (FAILURE if dies else 0)
    assert ("has died" if dies else "stopped publishing") in said
    if dies:
        assert "has died" in complaint("watch", "integers", "--wait", 0)
        stowage("shm", "clean")


def test_signals_and_closed_pipes_leave_nothing_behind(job, shm):
    def assert_ends_by(number, watcher):
        assert watcher.wait(TIMEOUT) == -number
        assert (watcher.stderr.read(), list(shm.glob("*:snapshot-*"))) == ("", [])

    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        with watching("--interval", 1e6) as watcher:
            watcher.stdout.readline()
            watcher.send_signal(number)
            assert_ends_by(number, watcher)
    with watching(*QUICKLY) as watcher:
        watcher.stdout.close()
        assert_ends_by(signal.SIGPIPE, watcher)
    job.send_signal(signal.SIGSTOP)
    with watching("--npy", "o.npy") as watcher:
        wait_until_asking(watcher)
        watcher.terminate()
        assert_ends_by(signal.SIGTERM, watcher)
    job.send_signal(signal.SIGCONT)
    reader, writer = full_pipe()
    with reader, writer, watching("--npy", "whole.npy", stdout=writer) as watcher:
        wait_until(Path("whole.npy").exists)
        watcher.terminate()
        assert_ends_by(signal.SIGTERM, watcher)
    assert os.listdir() == ["whole.npy"]


def test_an_interrupted_frame_is_finished(job):
    ours, theirs = pty.openpty()
    variables = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    with watching(*QUICKLY, stdout=theirs, env=variables) as watcher, open(ours, "rb", 0) as screen:
        os.close(theirs)
        shown = screen.read(1)
        watcher.send_signal(signal.SIGINT)
        with pytest.raises(OSError):  # which is how Linux reports the end
            while True:
                shown += screen.read(65536)
        assert watcher.wait(TIMEOUT) == -signal.SIGINT
    assert shown.endswith(b"\x1b[J\x1b[?7h")


def test_a_node_gives_the_bounding_box_of_its_tiles(monkeypatch):
    for variable in "STOW_SHM_DIR", "STOW_SHM_NAMESPACE":  # each host has a /dev/shm of its own
        monkeypatch.delenv(variable, raising=False)
    watch = f"{shlex.quote(str(STOWAGE))} watch --wait {TIMEOUT} --once"
    Path("rank.sh").write_text(f"""
        if [ "${{OMPI_COMM_WORLD_RANK-$PMI_RANK}}" = 1 ]; then
            for name in reals integers; do {watch} $name --npy $name.npy 2>$name.txt; done
            {watch} reals --npy all.npy --slice : 2>all.txt
            {watch} reals >frame.txt 2>&1
            touch last
        fi &
        exec "$1" publish last""")
    launch(4, "sh", "rank.sh", SHARER, hosts=2)
    is_here = np.isin(np.arange(8) // 2, [1, 3])[:, None]
    part = 'stowage: this node holds only part of "{}": 12 of 24 cells, in the box [2:,:]'
    for name, blank in ("reals", "NaN"), ("integers", "0"):
        expected = np.where(is_here, CELLS, float(blank)).astype(ARRAYS[name].dtype)
        assert_same(np.load(f"{name}.npy"), expected[2:])
        assert Path(f"{name}.txt").read_text() == (
            f"{part.format(name)}, which is what is saved; cells of other nodes are {blank}\n"
        )
    assert_same(np.load("all.npy"), np.where(is_here, CELLS, np.nan).astype("f4"))
    assert "count 18, NaN 6, infinite 0\nmin 21, max 73\n" in Path("frame.txt").read_text()
