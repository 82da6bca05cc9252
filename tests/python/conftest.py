import gc
import os
import shutil
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def shm(monkeypatch):
    """The directory of the test's segments, which it must leave empty."""
    directory = Path(tempfile.mkdtemp(prefix="stowage-test-", dir="/dev/shm"))
    monkeypatch.setenv("STOW_SHM_DIR", str(directory))
    monkeypatch.delenv("STOW_SHM_NAMESPACE", raising=False)
    yield directory
    if os.listdir(directory):
        gc.collect()
    left = os.listdir(directory)
    shutil.rmtree(directory)
    assert left == []


@pytest.fixture
def path(tmp_path):
    return tmp_path / "test.shelf"
