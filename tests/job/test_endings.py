"""A job does not spoil the ways in which a program can end."""

from pathlib import Path

import pytest
from programs import BUILD, launch

ENDINGS = BUILD / "tests/bin/job_endings"


@pytest.mark.parametrize("when", ["callback-first", "callback-last"])
def test_the_programs_own_callback_may_use_and_destroy_everything(when):
    assert launch(2, ENDINGS, when).stdout == "cleaned up\n" * 2
    assert Path("s/00000002.h5").exists()


def test_a_failure_is_printed_once_though_the_launchers_term_is_caught():
    """The other rank gets TERM all the time."""
    script = """
        [ ${OMPI_COMM_WORLD_RANK-$PMI_RANK} = 1 ] || exec "$@"
        trap '' TERM
        (while kill -TERM $$; do sleep 0.001; done) 2>/dev/null &
        exec "$@" """
    result = launch(2, "sh", "-c", script, "sh", ENDINGS, "abort", status=None)
    assert result.returncode != 0
    assert result.stderr.count("cannot create") == 1
