"""The example of packs and channels."""

import os
import tempfile

import numpy as np
import pytest
from programs import BUILD, run

LOADER = BUILD / "bin/stowage-loader"
BATCH = 32


def load(*files, **options):
    with tempfile.TemporaryDirectory(prefix="stowage-test.", dir="/dev/shm") as shm:
        result = run(LOADER, *files, env={**os.environ, "STOW_SHM_DIR": shm}, **options)
        assert os.listdir(shm) == []
    return result


def write_files(directory, counts):
    """Returns their paths, and all the labels and images."""
    random = np.random.default_rng(5)
    labels = [random.integers(250, 256, count, "u1") for count in counts]
    images = [random.integers(0, 256, (count, 8, 8), "u1") for count in counts]
    paths = [directory / f"{i}.bin" for i in range(len(counts))]
    for path, first, second in zip(paths, labels, images):
        path.write_bytes(first.tobytes() + second.tobytes())
    return paths, np.concatenate(labels), np.concatenate(images)


@pytest.mark.parametrize("counts", [(700, 0, 1, 333), (BATCH,), (0,)])
def test_the_totals_are_numpys(tmp_path, counts):
    paths, labels, images = write_files(tmp_path, counts)
    totals = [
        f"label={label} images={(labels == label).sum()} sum={images[labels == label].sum()}"
        for label in np.unique(labels)
    ]
    result = load(*paths)
    assert result.stdout.splitlines() == [*totals, f"batches={-(-len(labels) // BATCH)}"]
    assert result.stderr == ""


@pytest.mark.parametrize("problem", ["cannot be opened", "has bytes left over"])
def test_a_worker_that_fails_leaves_nothing_behind(tmp_path, problem):
    paths, _, _ = write_files(tmp_path, (5, 5, 5))
    paths[1].unlink() if "opened" in problem else os.truncate(paths[1], 100)
    result = load(*paths, status=1)
    assert result.stdout == ""
    assert result.stderr.splitlines() == [
        f"stowage-loader: {paths[1]} {problem}",
        "stowage-loader: a worker failed",
    ]
