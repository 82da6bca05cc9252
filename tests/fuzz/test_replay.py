"""Each fuzz target holds on its seeds, and on seeded mutations of them."""

import random
import subprocess

import pytest
import seeds
from programs import BUILD, SEED

PROGRAMS = BUILD / "tests" / "bin"


def mutated(data, chance):
    at = chance.randrange(len(data))
    filler = bytes(chance.choice([0, 255, 57, *data]) for _ in range(chance.randrange(9)))
    return data[:at] + filler + data[at + chance.choice([0, len(filler), len(data)]) :]


@pytest.mark.parametrize("target", seeds.TARGETS)
def test_the_target_holds(target, tmp_path):
    chance = random.Random(SEED)
    inputs = list(seeds.TARGETS[target]())
    inputs += [mutated(chance.choice(inputs), chance) for _ in range(300)]
    command = [PROGRAMS / f"fuzz_{target}", *seeds.write(inputs, tmp_path)]
    result = subprocess.run(command, capture_output=True, timeout=60)
    assert result.returncode == 0, (result.stdout + result.stderr)[-4000:]
    assert result.stdout.endswith(b"replayed %d\n" % len(inputs))
