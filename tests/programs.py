"""Running the build's programs from pytest. CTest sets the variables that this reads."""

import os
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ["STOW_TEST_BUILD"])
LAUNCH = os.environ["STOW_TEST_LAUNCH"]
TIMEOUT = 200
SKIPPED = 77


def run(*command, status=0, **options):
    """Fails unless the command exits with `status`; None accepts any."""
    result = subprocess.run(
        [str(word) for word in command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT,
        check=False,
        **options,
    )
    if result.returncode == SKIPPED:
        pytest.skip(result.stdout.strip())
    assert status in (None, result.returncode), result.stdout + result.stderr
    return result


def launch(ranks, *command, hosts=1, **options):
    return run(LAUNCH, ranks, hosts, *command, **options)
