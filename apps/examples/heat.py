"""Periodic diffusion with a restart: `[mpirun -n N] python heat.py SHELF STEPS`.

It computes what `stowage-heat --size 48,40` does, so each resumes from the other's shelf.
Without mpi4py it runs as one process.
"""

import sys

import numpy as np
import stowage

SHAPE = (48, 40)
EVERY = 10


def make_team():
    try:
        from mpi4py import MPI
    except ImportError:
        return None
    return stowage.Team(MPI.COMM_WORLD)


def initialise(u):
    x, y = ((np.arange(n)[part] + 0.5) / n for n, part in zip(u.shape, u.box()))
    u.local = np.outer(4 * x * (1 - x) * x, 4 * y * (1 - y) * (y + 1))


def diffuse(u, following):
    u.update_ghosts()
    if u.local.size:
        g = u.with_ghosts
        around = g[:-2, 1:-1] + g[2:, 1:-1] + g[1:-1, :-2] + g[1:-1, 2:]
        following.local = u.local + 0.1 * (around - 4 * u.local)
    u.swap(following)


def main(path, steps):
    team = make_team()
    say = print if team is None or team.rank == 0 else lambda text: None
    u = stowage.Array(SHAPE, team=team, ghosts=stowage.Ghosts(1, "periodic"))
    following = u.like()
    with stowage.Shelf(path, team=team) as shelf:
        shelf.add("u", u)
        if shelf.restore():
            step = int(shelf["step"])
            say(f"resumed step={step}")
        else:
            step = 0
            initialise(u)
        while step < steps:
            diffuse(u, following)
            step += 1
            if step % EVERY == 0 or step == steps:
                shelf["step"] = step
                shelf.commit(step=step, asynchronous=True)
    say(f"step={step} sum={u.sum():.17g}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
