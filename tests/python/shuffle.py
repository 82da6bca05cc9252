"""`shuffle.py DIRECTORY SEED ROUNDS [team]` makes one of everything, and then closes, drops, forks
and touches in a random order. The last round is left to the interpreter's exit."""

import atexit
import gc
import os
import random
import sys
import threading
from contextlib import suppress

import stowage

CELLS = 40_000  # enough to be mapped, and to be given back to the system


class Witness:
    """A view that knows what it should hold, and looks once more as it goes."""

    def __init__(self, cells, mark):
        self.cells, self.mark = cells, mark

    def look(self):
        if not (self.cells == self.mark).all():
            print(f"the view marked {self.mark} has changed", file=sys.stderr, flush=True)
            os._exit(1)
        if self.cells.flags.writeable:
            self.cells[...] = self.mark

    __del__ = look


def wait_on(call):
    def wait():
        with suppress(stowage.Error):
            call()

    threading.Thread(target=wait, daemon=True).start()


def make_local(number, is_last):
    named = stowage.NamedArray.create(shape=CELLS)
    pack = stowage.Pack.create(data={"k": [named.array + 2]})
    sender = stowage.Channel.create(end="sender", shape=CELLS, slots=2)
    receiver = stowage.Channel.attach(sender.name, end="receiver")
    with sender.sending() as sent:
        sent[...] = 3
    with receiver.receiving() as received:
        pass
    seen = stowage.Array(CELLS)
    seen.fill(4)
    publisher = seen.publish(f"{os.getpid()}-{number}")
    viewer = stowage.Viewer.attach(f"{os.getpid()}-{number}")
    for step in range(4):
        with suppress(TimeoutError):
            viewer.snapshot(0)
            break
        publisher.offer(step)
    views = [(named.array, 0), (pack["k"][0], 2), (sent, 3), (received, 3), (seen.local, 4)]
    if is_last or number % 8 == 0:
        wait_on(receiver.receive)
        wait_on(viewer.snapshot)
    handles = [named, pack, sender, receiver, seen, publisher, viewer]
    return handles, [*views, (viewer.tiles()[0][1], 4)]


def make_collective(path, comm):
    team = comm and stowage.Team(comm)
    u = stowage.Array(CELLS * 4, team=team)
    v, shelf = u.like(), stowage.Shelf(path, team=team)
    u.fill(5)
    v.fill(6)
    views = [(u.local, 5), (v.local, 6)]
    u.swap(v)
    shelf["mapped"] = [7.0] * CELLS
    shelf.add("u", u)
    shelf.commit()
    views.append((shelf["mapped"], 7))
    return [u, v, shelf, *([team] if team else [])], views


def in_a_child(handles, witnesses):
    child = os.fork()
    if child == 0:
        for handle in handles:
            if handle is not None:
                handle.close()
        handles.clear()
        for witness in filter(None, witnesses):
            witness.look()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def play(handles, witnesses, together, apart, bystander):
    """Closing is collective, so all ranks close alike. Each drops its views in its own order."""
    orders = [("close", at) for at in range(len(handles)) if together.random() < 0.7]
    orders += [("drop", at) for at in range(len(handles))] + [("reuse", 0)] * 3
    together.shuffle(orders)
    for verb, at in orders:
        if verb == "close" and handles[at] is not None:
            handles[at].close()
        elif verb == "drop":
            handles[at] = None
        elif verb == "reuse":
            bystander.like().fill(-1)
        if apart.random() < 0.3:
            witnesses[apart.randrange(len(witnesses))] = None
        if apart.random() < 0.01:
            gc.collect()
        if together.random() < 0.02:
            in_a_child(handles, witnesses)
        for witness in filter(None, witnesses):
            witness.look()


def main(directory, seed, rounds, with_team):
    comm = None
    if with_team:
        from mpi4py import MPI

        comm = MPI.COMM_WORLD
    together, apart = random.Random(seed), random.Random(seed + (comm.rank + 1 if comm else 1))
    for number in range(rounds + 1):
        handles, views = make_local(number, number == rounds)
        more, more_views = make_collective(f"{directory}/{number}.shelf", comm)
        bystander = more[0].like()
        handles += more
        witnesses = [Witness(cells[1::97], mark) for cells, mark in views + more_views]
        del views, more, more_views
        if number < rounds:
            play(handles, witnesses, together, apart, bystander)
    if comm:
        MPI.Finalize()
        play(handles, witnesses[:], together, apart, stowage.Array(CELLS))
    return handles, witnesses


if __name__ == "__main__":
    atexit.register(lambda: [witness.look() for witness in left[1]])
    left = main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), "team" in sys.argv)
