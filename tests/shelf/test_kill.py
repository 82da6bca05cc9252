"""kill -9 in the middle of commits. STOW_TEST_CASES sets the number of kills."""

import os
import random
import re

import h5py
from programs import BUILD, launch

VICTIM = BUILD / "tests/bin/shelf_victim"
KILLS = int(os.environ.get("STOW_TEST_CASES") or 6)


def steps(event, result):
    return [int(step) for step in re.findall(rf"^{event} (\d+)$", result.stdout, re.MULTILINE)]


def test_a_chain_of_killed_runs_loses_no_commit(tmp_path):
    rng = random.Random(int(os.environ.get("STOW_TEST_SEED") or 0))
    published = 0
    for kill in range(KILLS):
        ranks = 1 + kill % 3
        doom = [rng.randrange(ranks), rng.randrange(1, 30000)]
        result = launch(ranks, VICTIM, tmp_path, *doom, status=128 + 9)
        assert "stowage" not in result.stderr  # neither a warning of damage, nor a failure
        assert steps("restored", result) == [published]
        published = max(int(path.stem) for path in tmp_path.glob("0*.h5"))
        assert published >= max(steps("committed", result))
        with h5py.File(tmp_path / f"{published:08}.h5") as file:
            assert file["step"][()] == published

    result = launch(2, VICTIM, tmp_path)
    assert (steps("restored", result), result.stderr) == ([published], "")
    kept = [f"{published:08}.h5", f"{published + 1:08}.h5", "latest.h5"]
    assert sorted(path.name for path in tmp_path.iterdir()) == kept  # and no leftovers
