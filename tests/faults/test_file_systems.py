"""File systems that lack a feature: every call that needs it is refused."""

import errno
import os

import pytest
import shelves
import traces
from puppets import IO
from shelves import NEW, OLD, WAYS

ENOTSUPP = 524  # the kernel's own code, which some file systems let out

LACKS = {
    "locks": [f"fail={errno.ENOLCK} lock * 0"],
    "locks on Lustre": [f"fail={errno.ENOSYS} lock * 0"],
    "locks on DVS": [f"fail={ENOTSUPP} lock * 0"],
    "symlinks": [f"fail={errno.EPERM} symlink * 0"],
    "hard links": [f"fail={errno.EPERM} link * 0"],
    "hard links on FUSE": [f"fail={errno.ENOSYS} link * 0"],
    "whole writes": ["short write* * 0"],
    "whole reads": ["short read * 0"],
}
LACKS_IN_THE_BACKGROUND = {
    "direct opens": [f"fail={errno.EINVAL} *-direct * 0"],
    "direct writes": [f"fail={errno.EINVAL} write-direct * 0"],
}


def commit_without(feature, rules, way, job, reader, shelf):
    job.watch(shelf, *rules)
    shelves.create(job, shelf)
    assert shelves.resume(job, shelf) == OLD
    refused = [call for call in job.trace() if call.action]
    job.watch(shelf, *rules)
    shelves.step_and_commit(job, way)
    trace = job.trace()
    job.do("close")
    traces.assert_durable_order(trace)
    assert shelves.assert_whole(reader, shelf) == NEW
    shelves.assert_tidy(shelf, latest=feature != "symlinks")
    return refused + [call for call in trace if call.action]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("feature", LACKS)
def test_a_shelf_works_without(feature, way, pair, reader, shelf):
    assert commit_without(feature, LACKS[feature], way, pair, reader, shelf)


@pytest.mark.parametrize("feature", LACKS_IN_THE_BACKGROUND)
def test_a_background_commit_works_without(feature, job, reader, shelf):
    rules = LACKS_IN_THE_BACKGROUND[feature]
    if not commit_without(feature, rules, "background", job, reader, shelf):
        assert any("-direct" in call.name for call in job.trace()), "O_DIRECT was never tried"
        pytest.skip("this file system does not accept O_DIRECT")


@pytest.mark.parametrize("way", WAYS)
def test_with_no_safe_way_to_publish_a_commit_fails(way, template, shelf, pair, reader):
    shelves.copy(template, shelf)
    pair.watch(shelf, f"fail={errno.EPERM} link * 0", f"fail={errno.EIO} rename * 0")
    assert shelves.resume(pair, shelf) == OLD
    pair.do("advance")
    pair.ask("commit", way).assert_refused(IO, shelf / f"{NEW:08}.h5", os.strerror(errno.EIO))
    pair.do("close")
    assert shelves.assert_whole(reader, shelf) == OLD
    shelves.assert_tidy(shelf)
