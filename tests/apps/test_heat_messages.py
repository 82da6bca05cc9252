"""What stowage-heat tells a person: complaints, help and progress."""

import contextlib
import os
import pty
import subprocess

import h5py
import numpy as np
import pytest
from programs import BUILD, LAUNCH, TIMEOUT, launch, run

HEAT = BUILD / "bin/stowage-heat"
FAILURE, USAGE = 1, 2
SIZE_IS_BAD = "--size needs 1 to 3 positive numbers"
COMPLAINTS = {
    "": (USAGE, "either --size or --init"),
    "--size 4 --init a.h5:line --steps 1": (USAGE, "either --size or --init"),
    "--size 4": (USAGE, "--steps is required"),
    "--size 4,0 --steps 1": (USAGE, SIZE_IS_BAD),
    "--size 4, --steps 1": (USAGE, SIZE_IS_BAD),
    "--size 4x4 --steps 1": (USAGE, SIZE_IS_BAD),
    "--size 2,2,2,2 --steps 1": (USAGE, SIZE_IS_BAD),
    "--size 99999999999999999999 --steps 1": (USAGE, SIZE_IS_BAD),
    "--size 4 --steps -1": (USAGE, '--steps needs a whole number, not "-1"'),
    "--size 4 --steps": (USAGE, "--steps needs a value"),
    "--size 4 --steps 1 --every 2": (USAGE, "--every needs --shelf"),
    "--size 4 --steps 1 --shelf new --every 0": (USAGE, "--every needs a positive"),
    "--size 4 --steps 1 --async": (USAGE, "--async needs --shelf"),
    "--size 4 --steps 1 --keep all": (USAGE, "--keep needs --shelf"),
    "--size 4 --steps 1 --shelf new --keep 0": (USAGE, "--keep needs a positive"),
    "--size 4 --steps 1 --shelf=": (USAGE, "--shelf needs a directory"),
    "--size 4 --steps 1 --grain core": (USAGE, "rank or node"),
    "--size 4 --steps 1 --grain node --devices": (USAGE, "--devices needs --grain rank"),
    "--size 4 --steps 1 --publish=": (USAGE, "--publish needs a name"),
    "--size 4 --steps 1 --shelf new --publish a/b": (FAILURE, "has a /"),
    "--size 4 --steps 1 --fast": (USAGE, "--fast is not an option"),
    "--size 4 --steps 1 extra": (USAGE, 'unexpected argument "extra"'),
    "--init a.h5 --steps 1": (USAGE, "FILE:DATASET"),
    "--init absent.h5:x --steps 1": (FAILURE, "no such file"),
    "--init a.h5:absent --steps 1": (FAILURE, "no such dataset"),
    "--init a.h5:text --steps 1": (FAILURE, "strings"),
    "--init a.h5:complex --steps 1": (FAILURE, "complex128"),
    "--init a.h5:scalar --steps 1": (FAILURE, "0 dimensions"),
    "--init a.h5:deep --steps 1": (FAILURE, "4 dimensions"),
    "--init a.h5:empty --steps 1": (FAILURE, "is empty"),
    "--init a.h5:inexact --steps 1": (FAILURE, "exactly"),
    "--size 4000000,4000000,4000000 --steps 1": (FAILURE, "4000000"),
    "--size 4 --steps 1 --shelf a.h5": (FAILURE, "directory"),
    "--size 4 --steps 1 --shelf absent/shelf": (FAILURE, "No such file"),
    "--size 5 --steps 9 --shelf old": (FAILURE, "float64 (4), but the program has float64 (5)"),
    "--size 4 --steps 2 --shelf old": (FAILURE, "at step 3"),
    "--size 4 --steps 1 --shelf damaged": (FAILURE, "no generation of this run is intact"),
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("inputs")
    with h5py.File(directory / "a.h5", "w") as file:
        file.update(line=np.ones(4), text="text", complex=np.ones(4, complex), scalar=1.0)
        file.update(deep=np.ones((2,) * 4), empty=np.ones((2, 0)), inexact=[0, 0, 2**53 + 1])
    launch(1, HEAT, "--size", 4, "--steps", 3, "--shelf", directory / "old")
    (directory / "damaged").mkdir()
    (directory / "damaged/00000001.h5").touch()
    return directory


# Each rank's shell notes the exit status, since mpirun would add its own lines about a failure.
@pytest.mark.parametrize("flags", COMPLAINTS)
def test_a_mistake_gives_one_message_and_the_same_status_on_all_ranks(inputs, flags):
    status, complaint = COMPLAINTS[flags]
    result = launch(2, "sh", "-c", '"$@"; echo $?', "sh", HEAT, *flags.split(), cwd=inputs)
    assert result.stdout.split() == [str(status)] * 2
    [message] = result.stderr.splitlines()
    assert message.startswith("stowage-heat: ")
    assert complaint in message


def meddled_with(how, *flags):
    """What an --async run prints on 2 ranks, and then their exit statuses."""
    variables = [
        f"LD_PRELOAD={BUILD}/tests/bin/libcommand_meddler.so",
        f"STOW_TEST_MEDDLE={how}",
        "ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0",
    ]
    command = ["env", *variables, HEAT, "--size", "8,8", "--steps", 4, "--async", *flags]
    return launch(2, "sh", "-c", '"$@"; echo $?', "sh", *command)


@pytest.mark.parametrize("every", [1, 4], ids=["the first", "the last"])
def test_a_commit_that_fails_in_the_background_fails_the_run(tmp_path, every):
    result = meddled_with("sync", "--shelf", tmp_path, "--every", every)
    assert result.stdout.split() == [str(FAILURE)] * 2
    [message] = result.stderr.splitlines()
    assert "Input/output error" in message
    assert list(tmp_path.glob("*.h5")) == []


def test_commits_that_fall_back_to_the_foreground_are_mentioned_once(tmp_path):
    result = meddled_with("threads", "--shelf", tmp_path, "--every", 1)
    assert result.stdout.split().count("0") == 2
    [message] = result.stderr.splitlines()
    assert "in the foreground" in message
    assert (tmp_path / "00000004.h5").exists()


def test_help_is_printed_once():
    result = launch(2, HEAT, "--help")
    assert (result.stdout.count("usage:"), result.stderr) == (1, "")


def on_a_terminal(*command):
    ours, theirs = pty.openpty()
    words = [str(word) for word in command]
    try:  # the output is far less than the terminal holds
        subprocess.run(
            words, stdin=theirs, stdout=theirs, stderr=theirs, timeout=TIMEOUT, check=True
        )
    finally:
        os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while chunk := terminal.read(4096):  # Linux reports the end as an error
            shown += chunk
    return shown.decode()


@pytest.mark.parametrize("launcher", [[], [LAUNCH, 2, 1]], ids=["directly", "under mpirun"])
def test_progress_is_for_terminals_only(launcher, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # MPI leaks
    command = [*launcher, HEAT, "--size", 8, "--steps", 10]
    piped = run(*command)
    assert piped.stderr == ""
    [last_line] = piped.stdout.splitlines()
    shown = on_a_terminal(*command)
    assert shown.count("step 1 of 10 (10%)") == 1
    assert last_line in shown
