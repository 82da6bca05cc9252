import shutil

import pytest

pytest.register_assert_rewrite("puppets", "shelves", "sweeps", "traces")

import model  # noqa: E402
import shelves  # noqa: E402
from puppets import Job  # noqa: E402


def make_template(tmp_path_factory, cells):
    with Job(cells=cells) as job:
        job.do("skip", "syncs")
        path = shelves.create(job, tmp_path_factory.mktemp("template").resolve() / "run.shelf")
    yield path
    shutil.rmtree(path)


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    yield from make_template(tmp_path_factory, model.FEW_CELLS)


@pytest.fixture(scope="session")
def large_template(tmp_path_factory):
    yield from make_template(tmp_path_factory, model.MANY_CELLS)


@pytest.fixture
def shelf(tmp_path):
    """It does not exist yet."""
    return tmp_path.resolve() / "run.shelf"


@pytest.fixture
def job():
    with Job() as started:
        yield started


@pytest.fixture(scope="module")
def pair():
    with Job(2) as started:
        yield started


def start_reader(cells):
    """It judges what other jobs have left, and its own commits need not be durable."""
    with Job(cells=cells) as started:
        started.do("skip", "syncs")
        yield started


@pytest.fixture
def reader():
    yield from start_reader(model.FEW_CELLS)


@pytest.fixture
def large_reader():
    yield from start_reader(model.MANY_CELLS)
