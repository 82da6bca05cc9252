import os

import pytest
from jobs import open_gate
from programs import BUILD, run


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """Each test works in its own directory, with the build's programs on the PATH."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BUILD / 'bin'}:{os.environ['PATH']}")


@pytest.fixture(autouse=True)
def slurm(workplace):
    """Empties the queue afterwards, so that one failure does not cause others."""
    sandbox = f"{os.environ.get('CLUSTER_DIR')}/slurm/slurm.conf"
    assert os.environ.get("SLURM_CONF") == sandbox, "these tests run only under with_slurm"
    yield
    open_gate()
    run("scancel", "--user=root", status=None)
