"""Ranks that die."""

import os
import resource
from pathlib import Path

import pytest
from heat import BIN, Heat
from programs import run


def ranks_on(node):
    """The nodes share the sandbox's process ids, but each has its own host name."""
    keeper = int(Path(os.environ["CLUSTER_DIR"], "pid", node).read_text())
    wanted = os.readlink(f"/proc/{keeper}/ns/uts")
    for process in Path("/proc").glob("[0-9]*"):
        try:
            is_rank = (process / "comm").read_text() == "stowage-heat\n"
            if is_rank and os.readlink(process / "ns/uts") == wanted:
                yield int(process.name)
        except (FileNotFoundError, ProcessLookupError):
            continue


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_one_nodes_ranks_die_during_a_commit(launcher):
    heat = Heat(size="1024,512")  # so large that each rank writes a part
    start = f"exec stowage-run --launcher {launcher}"
    job = heat.submit("--ntasks-per-node=2", start=f"SLURM_WAIT=1 {start}")
    heat.wait_until_stepping(job)
    before = heat.generations()

    # The kernel now kills them at their next write to a file, which is in the next commit.
    victims = list(ranks_on("node2"))
    assert len(victims) == 2
    for victim in victims:
        resource.prlimit(victim, resource.RLIMIT_CORE, (0, 0))
        resource.prlimit(victim, resource.RLIMIT_FSIZE, (0, 0))
    assert heat.ask_to_commit()
    job.assert_ended("FAILED")
    assert "File size limit exceeded" in job.log
    assert heat.generations() == before

    heat.set_end()
    heat.assert_finished(heat.submit(start=start))
    run(BIN / "stowage", "verify", heat.shelf)
