import os
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("shelves", "command", "sharing", "doctor")


@pytest.fixture(autouse=True)
def in_a_directory_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shm(monkeypatch):
    """A directory in /dev/shm for the segments of one test, which must leave none."""
    with tempfile.TemporaryDirectory(prefix="stowage-test.", dir="/dev/shm") as directory:
        monkeypatch.setenv("STOW_SHM_DIR", directory)
        monkeypatch.delenv("STOW_SHM_NAMESPACE", raising=False)
        yield Path(directory)
        assert os.listdir(directory) == []
