"""An array keeps its memory alive, and no longer than that."""

import os
import re
import statistics
import sys
from pathlib import Path

import numpy as np
import pytest
import stowage
from common import needs_mpi4py, python, store, stored
from programs import SEED, launch, run

SHUFFLE = Path(__file__).with_name("shuffle.py")
# Leaves a thread that commits without a pause.
COMMITTER = """
def work():
    global commits
    shelf = stowage.Shelf(sys.argv[1])
    shelf.add("u", stowage.Array(9))
    while True:
        shelf.commit()
        commits += 1
def wait_for_commits(more):
    wanted = commits + more
    while commits < wanted and thread.is_alive():
        time.sleep(0.001)
commits, thread = 0, threading.Thread(target=work, daemon=True)
thread.start()
wait_for_commits(1)
"""

pytestmark = pytest.mark.usefixtures("shm")


def is_mapped(address):
    spans = (
        line.split()[0].split("-") for line in Path("/proc/self/maps").read_text().splitlines()
    )
    return any(int(first, 16) <= address < int(end, 16) for first, end in spans)


def test_no_order_harms_a_view(tmp_path):
    quiet = "-Wignore::DeprecationWarning"  # of a fork with threads
    stray = '-Wignore:"mapped" of shelf'  # it writes to views of closed shelves too
    assert run(sys.executable, quiet, stray, SHUFFLE, tmp_path, SEED + 1, 25).stderr == ""


@needs_mpi4py
def test_nor_with_a_team_or_after_finalize(tmp_path):
    launch(2, sys.executable, "-m", "mpi4py", SHUFFLE, tmp_path, SEED + 2, 8, "team")


def test_memory_goes_with_the_last_view(path):
    store(path, u=np.ones(1 << 20))
    makers = [
        (lambda: stowage.NamedArray.create(shape=9), lambda handle: handle.array),
        (lambda: stowage.Pack.create(data={"k": [[1, 2]]}), lambda handle: handle["k"][0]),
        (lambda: stowage.Array(1 << 20, memory="private"), lambda handle: handle.local),
        (lambda: stowage.Shelf(path), lambda handle: handle["u"]),
    ]
    for make, get in makers:
        for closes in False, True:
            handle = make()
            view = get(handle)[1:]
            address = view.ctypes.data
            handle.close() if closes else (handle := None)
            assert is_mapped(address)
            del view
            assert not is_mapped(address)


def test_closing_frees_the_name_although_views_live(shm):
    with stowage.NamedArray.create("a", data=[1]) as table:
        old = table.array
    assert os.listdir(shm) == []
    assert (stowage.NamedArray.create("a", data=[2])[0], old[0]) == (2, 1)


def test_a_forked_child_reads_but_leaves_its_parents_handles_alone(path):
    code = """
shelf, table = stowage.Shelf(sys.argv[1]), stowage.NamedArray.create(shape=1)
receiver = stowage.Channel.create(end="receiver", shape=1)
threading.Thread(target=receiver.receive, daemon=True).start()
shelf["pending"] = [1]
time.sleep(0.02)
if os.fork() == 0:
    table[0] = shelf["u"][0]
    for call in shelf.commit, receiver.receive, lambda: shelf["pending"].fill(0):
        try:
            call()
            os._exit(1)
        except (stowage.StateError, ValueError):
            pass
    sys.exit(0)
assert os.wait()[1] == 0 and table[0] == 4 and os.path.exists(sys.argv[1] + "/.lock")
shelf.commit()
"""
    store(path, u=[4])
    assert "uncommitted" not in python(code, path).stderr
    assert stored(path, "pending") == 1


def test_an_exit_waits_for_another_threads_call(path):
    # The handler holds the exit up, so that the thread meets whatever has been done by then.
    code = f"""
@atexit.register
def linger():
    wait_for_commits(3)
{COMMITTER}
"""
    assert python(code, path).stderr == ""
    assert [name for name in os.listdir(path) if not re.fullmatch(r"(\d+|latest)\.h5", name)] == []


def test_a_busy_thread_gives_way_to_a_fork(path):
    code = f"""{COMMITTER}
for _ in range(20):
    wait_for_commits(2)  # so that the thread is busy again
    before = commits
    if os.fork() == 0:
        os._exit(min(commits - before, 255))
    print(os.waitstatus_to_exitcode(os.wait()[1]))
assert thread.is_alive()
"""
    overtakers = [int(count) for count in python(code, path).stdout.split()]
    assert statistics.quantiles(overtakers)[2] <= 1  # the scheduler may delay a few


def test_an_exit_handler_can_commit_and_close(path):
    code = """
@atexit.register
def save():
    shelf.commit()
    sender.close()
    try:
        receiver.receive(timeout=0)
    except stowage.ClosedError:
        print("closed")
shelf, sender = stowage.Shelf(sys.argv[1]), stowage.Channel.create(end="sender", shape=1)
receiver = stowage.Channel.attach(sender.name, end="receiver")
shelf["u"] = [7]
"""
    result = python(code, path)
    assert (result.stdout, result.stderr) == ("closed\n", "")
    assert stored(path, "u") == 7
