"""Local commits through the death of a host, on three nodes. The test itself runs on node1."""

import json

from heat import BIN, Heat
from hosts import kill_host
from jobs import submit, wrap
from programs import run


def test_it_resumes_from_the_last_local_step_when_the_host_with_the_lock_dies():
    # Rank 0 takes the lock on the first node, so the batch script must be on another to go on.
    for nodes, feature in ("node[2-3]", "plain"), ("node4", "batch"):
        for kind in "Available", "Active":
            run("scontrol", "update", f"NodeName={nodes}", f"{kind}Features={feature}")
    placement = "--nodes=3", "--ntasks-per-node=2", "--constraint=plain|batch", "--batch=batch"

    heat = Heat()
    flags = " ".join(heat.flags("$(cat run.steps)"))
    program = (
        "until [ -s run.steps ]; do sleep 0.1; done; "
        f"exec stowage-heat {flags} --local /dev/shm/local --local-every 50"
    )
    job = submit(wrap("sh", "-c", program), *placement, "--no-kill")
    job.wait_for(lambda _: (heat.shelf / "local.1").exists())
    assert " on host node2 " in (heat.shelf / ".lock").read_text()

    heat.steps_file.unlink()  # which holds the next run back until its end is known
    kill_host("node2", silently=False)
    listed = json.loads(run(BIN / "stowage", "ls", heat.shelf, "--json").stdout)
    local = listed["local"]
    assert (listed["generations"], local["ranks"], local["hosts"]) == ([], 6, 3)
    assert local["step"] > 0 and local["step"] % 50 == 0
    assert " on host node2 " in (heat.shelf / ".lock").read_text()
    heat.set_end(local["step"])

    job.wait_for(lambda _: f"step={heat.last_step} sum=" in job.log)
    # Slurm would wait minutes for the dead host before it let the job end.
    run("scontrol", "update", "NodeName=node2", "State=DOWN", "Reason=test")
    heat.assert_finished(job)
    assert "no answer from node2\n" in job.log
    assert job.log.count("stowage-run: relaunch ") == 1, job.log
    assert heat.newest() == (job.number, 0, 4)
