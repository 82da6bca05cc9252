"""Readers beside a writer that keeps one generation, and whose steady mesh keeps changing."""

import threading
from concurrent.futures import ThreadPoolExecutor

import model
import pytest
import shelves
from puppets import CONFLICT, OK, Job
from shelves import OLD, WAYS
from sweeps import CASES, NO_LOCKS, QUICK_SYNC, assert_struck, moments, naming

ENOUGH_TO_REPLACE_EVERYTHING = model.STEPS_PER_MESH + 2  # commits


@pytest.fixture(params=[[], [NO_LOCKS]], ids=["locks", "no locks"])
def rules(request):
    return [*request.param, QUICK_SYNC]


@pytest.fixture
def writer(job, template, shelf, rules):
    shelves.copy(template, shelf)
    job.watch(shelf, *rules)
    assert shelves.resume(job, shelf, keep=1) == OLD
    shelves.step_and_commit(job, times=model.STEPS_PER_MESH)  # until the mesh has a file to itself
    return job


def read(reader, shelf, rules, interlude=None):
    """Opens, restores, verifies, maps and reads. Gives the step."""

    def ask(*words, ranks=None):
        return reader.ask_with_interlude(words, interlude, ranks)

    ask("open", shelf, 0, 0, "read_only").told()
    step = shelves.restored_step(reader, ask("restore"))
    for rank in range(len(reader.ranks)):  # these calls are not collective
        answer = ask("inspect", ranks=[rank])
        if answer.status == OK or NO_LOCKS not in rules:
            assert shelves.inspected_step(reader, answer) == step
        else:  # nothing holds the files, and only opening and restoring move to newer ones
            answer.assert_refused(CONFLICT, shelf, ".h5 has been pruned")
            assert step not in shelves.generations(shelf)
    ask("close").told()
    assert reader.take("stderr") == ""
    return step


def test_the_writer_overtakes_a_reader_at_any_moment(writer, reader, shelf, rules):
    def overtake():
        shelves.step_and_commit(writer, times=2 * model.STEPS_PER_MESH)

    reader.watch(shelf, *rules)
    read(reader, shelf, rules)
    anonymous = [call._replace(file="*") for call in reader.trace()]
    for target in moments(anonymous):
        with naming(target):
            reader.watch(shelf, target.rule("hold"), *rules)
            published = shelves.generations(shelf)[-1]
            assert read(reader, shelf, rules, overtake) >= published
            assert_struck(reader.trace(), target, "hold")


def test_a_reader_comes_at_any_moment_of_a_commit(template, job, reader, shelf, rules):
    def commit(*more):
        job.watch(shelf, *rules)
        assert shelves.resume(job, shelves.copy(template, shelf), keep=1) == OLD
        job.do("advance")
        job.watch(shelf, *more, *rules)
        job.ask_with_interlude(["commit"], lambda: steps.add(read(reader, shelf, rules))).told()
        trace = job.trace()
        job.do("close")
        return trace

    steps = set()
    reader.watch(shelf, *rules)
    for target in moments(commit()):
        with naming(target):
            assert_struck(commit(target.rule("hold")), target, "hold")
    assert steps == {OLD, OLD + 1}


@pytest.mark.parametrize("ranks", [None, 3])
def test_readers_loop_beside_a_busy_writer(writer, shelf, rules, ranks):
    steps, finished = [], threading.Event()

    def keep_committing():
        while not finished.is_set():
            for way in WAYS:
                shelves.step_and_commit(writer, way)

    with Job(ranks) as reader, ThreadPoolExecutor() as pool:
        reader.watch(shelf, *rules)
        writing = pool.submit(keep_committing)
        try:
            while len(set(steps)) < (CASES or 15) and not writing.done():
                steps.append(read(reader, shelf, rules))
        finally:
            finished.set()
        writing.result()
    assert steps == sorted(steps)


@pytest.mark.parametrize("name", ["field", "mesh"])
def test_a_mapping_holds_its_file_or_outlives_it(writer, reader, shelf, rules, name):
    reader.watch(shelf, *rules)
    step = shelves.resume(reader, shelf, "read_only")
    reader.do("map", name)
    reader.do("close")
    mapped = shelves.file_of(shelves.generation_path(shelf, step), name)
    shelves.step_and_commit(writer, times=ENOUGH_TO_REPLACE_EVERYTHING)
    assert mapped.exists() == (NO_LOCKS not in rules)
    assert reader.do("unmap")["digest"] == model.digests(reader.cells, step)[name]
    shelves.step_and_commit(writer)
    writer.do("close")
    shelves.assert_tidy(shelf, keep=1)
