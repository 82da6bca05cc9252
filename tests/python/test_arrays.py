"""Distributed arrays against NumPy. It runs on four ranks, which draw the same random numbers."""

import gc
import math

import numpy as np
import pytest
import stowage
from common import assert_same, random_array
from mpi4py import MPI
from programs import SEED
from stowage import Array, Ghosts

WORLD = MPI.COMM_WORLD
PADS = {"periodic": "wrap", "mirror": "symmetric", "fixed": "constant"}


@pytest.fixture(params=[None, 2], ids=["one node", "two nodes"])
def team(request):
    with stowage.Team(WORLD, ranks_per_node=request.param) as team:
        assert (team.rank, team.size) == (WORLD.rank, 4)
        assert (team.node, team.node_count) == ((team.rank // 2, 2) if request.param else (0, 1))
        yield team


def spread(rng, team, whole, **options):
    """In any way. Short axes leave ranks empty."""
    grain = rng.choice(["rank", "node"])
    parts, rest = team.size if grain == "rank" else team.node_count, whole.ndim - 1
    cuts = [sorted(rng.integers(0, len(whole) + 1, parts - 1)), *[[]] * rest]
    splays = [
        {},
        {"splay": "equal"},
        {"splay": "clone"},
        {"grid": [1] * rest + [0]},
        {"cuts": cuts},
    ]
    options.update(splays[rng.integers(5)], order=rng.choice(["C", "F"]), grain=grain)
    memory = rng.choice(["shared", "private"]) if grain == "rank" else "shared"
    u = Array(whole.shape, whole.dtype, team=team, memory=memory, **options)
    root = rng.integers(team.size)
    u.scatter(whole if team.rank == root else None, root)
    return u


def random_shape(rng):
    return tuple(rng.integers(1, 7, rng.integers(1, 4)))


def assert_holds(u, whole):
    assert_same(u.local, whole[u.box()])
    gathered = u.gather(1)
    assert_same(gathered, whole) if WORLD.rank == 1 else assert_same(gathered is None, True)


def test_cells_lie_where_the_boxes_say(team):
    rng, empty = np.random.default_rng([SEED, 6]), 0
    for _ in range(25):
        whole = random_array(rng, random_shape(rng))
        with spread(rng, team, whole) as u:
            assert_holds(u, whole)
            assert [u.box(rank) for rank in range(4)] == WORLD.allgather(u.box())
            index = [rng.integers(n) for n in whole.shape]
            assert all(s.start <= i < s.stop for i, s in zip(index, u.box(u.owner(index))))
            empty += u.local.size == 0
    assert WORLD.allreduce(empty) > 0


def test_the_options_reach_the_library(team):
    assert Array((8, 8), team=team, grid=(1, 4)).box(1) == np.s_[0:8, 2:4]
    assert Array((8, 8), team=team, splay="equal", order="F").box(1) == np.s_[0:8, 2:4]
    assert Array(8, team=team, cuts=[[1, 1, 5]]).box(2) == (slice(1, 5),)
    table = Array(8, team=team, splay="clone", grain="node")
    table.local = 1
    table.sync()
    assert list(table.tile) == [1] * 8
    side = Ghosts((2, 1), ("mirror", "fixed"), (0, 9), centring="node")
    u = Array(3, team=team, splay="clone", ghosts=side)
    u.local += [1, 2, 3]
    u.update_ghosts()
    assert list(u.with_ghosts) == [3, 2, 1, 2, 3, 9]


def test_ghosts_are_numpys_padding(team):
    rng = np.random.default_rng([SEED, 7])
    for turn in range(25):
        padded = whole = rng.integers(99, size=random_shape(rng))
        ghosts = [Ghosts(tuple(rng.integers(0, 2, 2)), rng.choice(list(PADS))) for _ in whole.shape]
        for axis, g in enumerate(ghosts):
            widths = [g.width if a == axis else (0, 0) for a in range(whole.ndim)]
            padded = np.pad(padded, widths, PADS[g.boundary])
        u = spread(rng, team, whole, ghosts=ghosts, corners=True)
        u.update_ghosts() if turn % 2 else (u.begin_ghosts(), u.end_ghosts())
        window = tuple(slice(s.start, s.stop + sum(g.width)) for s, g in zip(u.box(), ghosts))
        assert_same(u.with_ghosts, padded[window] if u.local.size else u.local)
        u.release_ghosts()
    u = Array(8, int, team=team, ghosts=Ghosts(1, "periodic"))
    u.with_ghosts = 1
    u.add_ghosts()
    assert_holds(u, np.full(8, 2))


def test_copies_swaps_and_fills(team):
    rng = np.random.default_rng([SEED, 8])
    for _ in range(15):
        source = rng.random(random_shape(rng))
        axes = rng.permutation(source.ndim)
        target = np.zeros([source.shape[axis] + 1 for axis in axes])
        u, v = spread(rng, team, source), spread(rng, team, target)
        box, source_box = [slice(1, None)] * source.ndim, slice(None, -1)
        box[list(axes).index(0)] = slice(2, None)
        v.copy_from(u, box=tuple(box), source_box=source_box, axes=axes)
        target[tuple(box)] = source[source_box].transpose(axes)
        w, view = v.like(), v.local
        w.fill(3)
        v.swap(w)
        assert_holds(w, target)
        assert_holds(v, np.full_like(target, 3))
        assert view.size == 0 or np.shares_memory(view, w.local)


def test_reductions(team):
    rng = np.random.default_rng([SEED, 9])
    for _ in range(10):
        a = rng.normal(size=random_shape(rng)) * 10.0 ** rng.integers(-9, 9)
        n = rng.integers(-(2**62), 2**62, a.shape)
        u, v, z, k = (spread(rng, team, x) for x in (a, a + 1, a * (1 + 2j), n))
        assert u.sum() == math.fsum(a.flat) and u.dot(v) == math.fsum((a * (a + 1)).flat)
        assert z.sum() == u.sum() * (1 + 2j) and z.dot(z) == pytest.approx(5 * u.dot(u))
        whole = n.ravel().tolist()
        assert (k.sum(), k.dot(k)) == (sum(whole), sum(x * x for x in whole))
        for order in 1, 2, np.inf:
            assert u.norm(order) == pytest.approx(np.linalg.norm(a.ravel(), order))
        assert (u.min(), k.max()) == (a.min(), n.max())
        assert (a[u.argmin()], n[k.argmax()]) == (a.min(), n.max())


def test_one_ranks_mistake_fails_on_all(team):
    with pytest.raises(stowage.MismatchError, match="disagree"):
        Array(4 + team.rank, team=team)
    u = Array(4, team=team)
    for data in np.zeros(5), np.array(["text"]), None:
        with pytest.raises(ValueError):
            u.scatter(data)
    with pytest.raises(stowage.ArgumentError, match="null"):
        stowage.Team(MPI.COMM_NULL)


def test_memory_is_reused_only_when_no_rank_has_a_view(team):
    u = Array(4000, team=team)
    u.fill(1)
    address, view = u.local.ctypes.data, u.local if team.rank == 1 else None
    if team.rank % 2:  # the collector runs at different times, and must call nothing
        del u
        gc.collect()
    WORLD.Barrier()
    u = None
    other = Array(4000, team=team)
    assert other.local.ctypes.data != address and (view is None or (view == 1).all())
    del view
    assert Array(4000, team=team).local.ctypes.data == address


def test_an_exception_on_one_rank_makes_no_collective_call(team):
    u, other = Array(4, team=team), stowage.Team(WORLD)
    if team.rank == 0:
        with pytest.raises(ZeroDivisionError), other, u:
            raise ZeroDivisionError
    WORLD.Barrier()


def test_a_viewer_sees_a_published_array(shm):
    team, directory = stowage.Team(WORLD), WORLD.bcast(shm)
    u, seen = Array((3, 1), team=team), None
    with u.publish("u", directory=directory) as publisher:
        with stowage.Viewer.attach("u", directory=directory) as viewer:
            for step in range(1, 9):
                u.fill(step)
                publisher.offer(step)
                WORLD.Barrier()
                try:
                    seen = viewer.snapshot(0)
                    assert_same(viewer.read(), np.full((3, 1), float(seen)))
                except TimeoutError:
                    pass
                WORLD.Barrier()
    WORLD.Barrier()
    assert seen
