"""The variables and the flags, as they reach the programs."""

import json
import os
import re
from pathlib import Path

import pytest
from programs import BUILD, SOURCE, launch, run

STOWAGE = BUILD / "bin/stowage"
HEAT = BUILD / "bin/stowage-heat", "--size", "8, 8", "--steps", "2\r"
# Sets a variable on rank 1 alone, and notes each rank's exit status.
ON_RANK_1 = 'case "$OMPI_COMM_WORLD_RANK$PMI_RANK" in 1*) export "$0";; esac; "$@"; echo status=$?'


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STOW_SHM_DIR", str(tmp_path))
    for name in list(os.environ):
        if name.startswith(("SLURM_", "STOW_PROFILE", "STOW_LAUNCHER", "STOW_MAX_RESTARTS")):
            monkeypatch.delenv(name)


@pytest.mark.parametrize(("value", "is_on"), [("Off\r", False), ('"YES"', True)])
def test_the_profile_is_a_switch(value, is_on):
    result = launch(
        2, "env", "STOW_ISA=AVX2", "sh", "-c", ON_RANK_1, f"STOW_PROFILE={value}", *HEAT
    )
    assert result.stdout.count("status=0") == 2
    assert ("profile of a team" in result.stderr) == is_on


@pytest.mark.parametrize(
    ("setting", "cause"), [("STOW_PROFILE=2", "on or off"), ("STOW_ISA=sse", "portable, avx2")]
)
def test_a_bad_variable_on_one_rank_fails_on_all(setting, cause):
    result = launch(2, "sh", "-c", ON_RANK_1, setting, *HEAT)
    assert result.stdout.split() == ["status=1"] * 2
    [message] = result.stderr.splitlines()
    assert '{} is "{}"'.format(*setting.split("=")) in message
    assert cause in message


def test_the_command_refuses_a_bad_instruction_set():
    result = run("env", "STOW_ISA=sse", STOWAGE, "verify", "s", "--json", status=1)
    assert json.loads(result.stdout)["error"].startswith('STOW_ISA is "sse"')


def test_the_place_of_shared_memory_is_trimmed(tmp_path):
    place = f"STOW_SHM_DIR='{tmp_path}'\r", 'STOW_SHM_NAMESPACE= "Job 7"\r'
    result = run("env", *place, STOWAGE, "watch", "x", "--wait", "20 MS", status=1)
    assert "in namespace Job 7 within 0.02 s" in result.stderr


@pytest.mark.parametrize("program", sorted(BUILD.glob("bin/stowage-heat*")), ids=lambda p: p.name)
def test_a_time_limit_has_every_form(program):
    words = program, *HEAT[1:], "--grain", "RANK", "--shelf", "s", "--time-limit"
    assert "step=2 sum=" in launch(1, *words, "1:30:00").stdout
    assert "needs a unit" in launch(1, *words, "1h30", status=2).stderr


def test_a_switch_may_have_a_value():
    assert json.loads(run(STOWAGE, "shm", "ls", "--json=Yes").stdout) == {"segments": []}
    assert "{" not in run(STOWAGE, "shm", "ls", "--json", "--json=off").stdout


@pytest.mark.parametrize(
    ("size", "shown"), [("1", "1.0 MiB"), ("0.5", "512.0 KiB"), ("64k", "64.0 KiB")]
)
def test_a_bare_size_of_the_doctor_is_mebibytes(size, shown):
    words = "doctor", "--size", size, "--timeout", "2m"
    printed = run("env", "STOW_BACKEND=cuda", STOWAGE, *words, status=None).stdout
    assert f"committed {shown} at" in printed


def test_the_wrapper_trims_its_settings(tmp_path):
    Path("srun").write_text('#!/bin/sh\necho launched "$@"\n')
    Path("srun").chmod(0o755)
    settings = "STOW_LAUNCHER= 'SRUN'\r", 'STOW_MAX_RESTARTS="09"\r', "SLURM_MPI_TYPE=none"
    path = f"PATH={tmp_path}:{os.environ['PATH']}"
    result = run("env", *settings, path, SOURCE / "slurm/stowage-run", "program")
    assert re.fullmatch(r"launched --kill-on-bad-exit=0 .* program\n", result.stdout)


def test_the_page_lists_every_variable():
    sources = [*(SOURCE / "src").rglob("*.c"), *(SOURCE / "apps").rglob("*.c")]
    read = {n for f in sources for n in re.findall(r'"(STOW_[A-Z_]+)"', f.read_text("utf-8"))}
    scripts = SOURCE / "slurm/stowage-run", *(SOURCE / "slurm/run").iterdir()
    read |= {n for f in scripts for n in re.findall(r"\$\{(STOW_\w+)", f.read_text())}
    read -= {"STOW_AT", "STOW_ROW", "STOW_COLUMN", "STOW_MEMORY_PRIVATE"}  # C names in messages
    page = (SOURCE / "docs/settings.md").read_text("utf-8")
    assert read <= set(re.findall(r"^\| `(STOW_\w+)`", page, re.MULTILINE))
