import os

import pytest

pytest.register_assert_rewrite("jobs", "command", "diffusion")


@pytest.fixture(autouse=True)
def outside_any_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(
            ("SLURM_", "STOW_TIME_LIMIT", "STOW_DEADLINE", "STOW_MARGIN", "STOW_MTBF")
        ):
            monkeypatch.delenv(name)
