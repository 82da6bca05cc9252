"""stowage-run where there is no job."""

import os

import pytest
from programs import run


@pytest.fixture(autouse=True)
def slurm(monkeypatch):
    """There is none."""
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "no program was given"),
        (["--"], "no program was given"),
        (["--shelf", "run.shelf"], "no program was given"),
        (["--frobnicate", "true"], "--frobnicate is not an option"),
        (["--with"], "--with needs a value"),
        (["--max-restarts", "-1", "true"], "'-1' is not a number of restarts"),
        (["--max-restarts=", "true"], "'' is not a number of restarts"),
        (["--max-relaunches=x", "true"], "'x' is not a number of relaunches"),
        (["--signal=KILL", "true"], "'KILL' is not USR1, USR2 or TERM"),
        (["--max-restarts=many", "true"], "'many' is not a number of restarts"),
    ],
)
def test_bad_usage(words, message):
    result = run("stowage-run", *words, status=2)
    assert result.stdout == ""
    assert result.stderr.startswith(f"stowage-run: {message}")


def test_help():
    assert run("stowage-run", "--help").stdout.startswith("usage: stowage-run ")


def test_it_launches_with_mpirun_and_passes_the_status_on(monkeypatch):
    monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT", "1")
    monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")
    monkeypatch.setenv("OMPI_MCA_odls_base_sigkill_timeout", "0")
    task = "echo $OMPI_COMM_WORLD_SIZE$PMI_SIZE; exit 75"
    result = run("stowage-run", "--with", "-n", "--with=1", "sh", "-c", task, status=75)
    assert result.stdout.startswith("1\n")
    assert "stowage-run:" not in result.stderr
