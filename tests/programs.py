"""Running the build's programs from pytest. CTest sets the variables that this reads."""

import os
import re
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ["STOW_TEST_BUILD"])
LAUNCH = os.environ["STOW_TEST_LAUNCH"]
SEED = int(os.environ.get("STOW_TEST_SEED") or 0)
TIMEOUT = 200
SKIPPED = 77
# Open MPI's launcher and its child both set the child's process group. If the child gets as far as
# exec first, the launcher's call fails, harmlessly, and it says so.
LAUNCHER_RACE = re.compile(r"^\[.*\] plm:[rs]sh: Warning: setpgid\(.*\n", re.MULTILINE)


def run(*command, status=0, timeout=TIMEOUT, **options):
    """Fails unless the command exits with `status`; None accepts any."""
    result = subprocess.run(
        [str(word) for word in command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        check=False,
        **options,
    )
    if result.returncode == SKIPPED:
        pytest.skip(result.stdout.strip())
    assert status in (None, result.returncode), result.stdout + result.stderr
    return result


def launch(ranks, *command, hosts=1, **options):
    result = run(LAUNCH, ranks, hosts, *command, **options)
    result.stderr = LAUNCHER_RACE.sub("", result.stderr)
    return result
