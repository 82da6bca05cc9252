"""stowage-heat with local commits, through a kill and the loss of a host."""

import json
import os
import shlex
import subprocess

import pytest
from diffusion import assert_same_bits, committed
from programs import BUILD, SOURCE, launch, run

HEAT, STOWAGE = BUILD / "bin/stowage-heat", BUILD / "bin/stowage"
CLUSTER = SOURCE / "tests/testbed/cluster"
SIZE = "40,33,21"

# Runs on the first of three hosts. What matters to the test goes into files.
SCRIPT = """
export OMPI_MCA_odls_base_sigkill_timeout=0 OMPI_MCA_osc=^ucx,pt2pt
flags=(--size {size} --shelf run.shelf --local /dev/shm/local --local-every 5)
{mpiexec} -n 6 {heat} "${{flags[@]}}" --steps 100000000 >/dev/null 2>&1 &
until [[ -s run.shelf/local.1 ]]; do kill -0 $! || exit 1; sleep 0.05; done
pkill -KILL -n -x stowage-heat
wait
{stowage} ls run.shelf --json >listed.json
{stowage} verify run.shelf --json >verified.json
$CLUSTER_RSH {lost} rm -r /dev/shm/local
step=$(grep -o '"step": *[0-9]*' listed.json | grep -o '[0-9]*')
{mpiexec} -n 3 -host {left} {heat} "${{flags[@]}}" --steps $((step + 12)) >resumed.txt
for host in $CLUSTER_HOSTS; do $CLUSTER_RSH $host 'ls -A /dev/shm/local 2>/dev/null || true'; done >left.txt
"""


@pytest.mark.parametrize(
    ("lost", "left"), [("node1", "node2:2,node3:1"), ("node3", "node1:1,node2:2")]
)
def test_a_run_outlives_a_rank_and_a_host(tmp_path, lost, left):
    if subprocess.run([CLUSTER, "1", "--", "true"], capture_output=True, check=False).returncode:
        pytest.skip("several hosts need namespaces, which are not allowed here")
    paths = {"heat": HEAT, "stowage": STOWAGE, "mpiexec": os.environ["STOW_TEST_MPIEXEC"]}
    quoted = {key: shlex.quote(str(path)) for key, path in paths.items()}
    script = SCRIPT.format(size=SIZE, lost=lost, left=left, **quoted)
    run(CLUSTER, 3, "--", "bash", "-ec", script, cwd=tmp_path)

    local = json.loads((tmp_path / "listed.json").read_text())["local"]
    verified = json.loads((tmp_path / "verified.json").read_text())
    assert (local["ranks"], local["hosts"], local["step"] % 5) == (6, 3, 0)
    assert verified["whole"] and (verified["local"]["pieces"], verified["local"]["parities"]) == (
        2,
        2,
    )
    lines = (tmp_path / "resumed.txt").read_text().splitlines()
    last = local["step"] + 12
    unbroken = launch(1, HEAT, "--size", SIZE, "--steps", last, "--shelf", tmp_path / "unbroken")
    assert lines == [f"resumed step={local['step']}", *unbroken.stdout.splitlines()]
    assert_same_bits(committed(tmp_path / "run.shelf")[1], committed(tmp_path / "unbroken")[1])
    assert (tmp_path / "left.txt").read_text() == ""
