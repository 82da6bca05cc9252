import pytest

pytest.register_assert_rewrite("command", "model")

SETTINGS = """STOW_BACKEND STOW_DEVICES CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES
    GPU_DEVICE_ORDINAL ZE_AFFINITY_MASK HWLOC_XMLFILE OMPI_COMM_WORLD_RANK PMIX_RANK PMI_RANK
    SLURM_STEP_NUM_TASKS SLURM_LOCALID SLURM_GPUS_ON_NODE"""


@pytest.fixture(autouse=True)
def outside_any_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in SETTINGS.split():
        monkeypatch.delenv(name, raising=False)
