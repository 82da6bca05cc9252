"""stow_import() on datasets whose bytes lie elsewhere: links, virtual datasets and raw files."""

import os
import resource

import h5py
import numpy as np
import pytest
from h5py import h5d, h5p, h5s, h5t
from importing import TEAMS, Job, Status, import_all, import_one, noise, write

RIGHT = np.arange(1.0, 9.0)


@pytest.fixture(autouse=True)
def in_a_directory_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("data")


def write_virtual(path, name, shape, sources, fill=-1):
    """Each source is (where, file, dataset, shape, part)."""
    layout = h5py.VirtualLayout(shape, "f8")
    for where, file, dataset, whole, part in sources:
        source = h5py.VirtualSource(file, dataset, whole)
        layout[where] = source if part is None else source[part]
    with h5py.File(path, "a") as file:
        file.create_virtual_dataset(name, layout, fillvalue=fill)


def write_endless(path, name, file, start, stride, block, source_block):
    """Rows of 3 that go on for as long as the sources do. `source_block` is None for numbers."""
    cells = h5s.create_simple((0, 3), (h5s.UNLIMITED, 3))
    cells.select_hyperslab((start, 0), (h5s.UNLIMITED, 1), (stride, 1), (block, 3))
    source = h5s.create_simple((block, 3), (h5s.UNLIMITED, 3))
    if source_block:
        source.select_hyperslab((0, 0), (1, 1), None, (source_block, 3))
    options = h5p.create(h5p.DATASET_CREATE)
    options.set_fill_value(np.array(-1.0))
    options.set_virtual(cells, file.encode(), b"x", source)
    with h5py.File(path, "a") as made:
        h5d.create(made.id, name.encode(), h5t.IEEE_F64LE, cells, options)


@TEAMS
def test_virtual_datasets_arrive_as_h5py_reads_them(ranks):
    write("data/a.h5", x=noise(">i2", 7, 3), line=np.arange(12.0), one=5.0)
    for number in range(3):
        write(f"data/part{number}.h5", x=noise("i1", 2, 3) + number)
    x, line, path = ("a.h5", "x", (7, 3)), ("a.h5", "line", (12,)), "data/v.h5"
    write_virtual(path, "gaps", (9, 5), [(np.s_[1:8, ::2], *x, None)])
    write_virtual(path, "reshaped", (4, 3), [(np.s_[:], *line, None)])
    write_virtual(
        path, "overlap", (8,), [(np.s_[:6], *line, np.s_[::2]), (np.s_[5:], *x, np.s_[2])]
    )
    write_virtual(path, "nested", (6, 5), [(np.s_[:4], ".", "gaps", (9, 5), np.s_[:8:2])], 7)
    write_virtual(path, "scalars", (3,), [(1, "a.h5", "one", (), None)])
    write_virtual(path, "scalar", (), [((), "a.h5", "one", (), None)])
    write_endless(path, "growing", "a.h5", 1, 3, 2, h5s.UNLIMITED)
    write_endless(path, "numbered", "part%b.h5", 1, 3, 2, None)
    with h5py.File(path) as file:
        expected = {name: file[name][()] for name in file}
    assert expected["growing"].shape == (11, 3) and expected["numbered"].shape == (9, 3)
    for name, outcome in zip(expected, import_all([Job(path, name) for name in expected], ranks)):
        print(name)
        outcome.assert_equals(expected[name])


def test_a_virtual_dataset_may_have_more_sources_than_there_are_descriptors():
    for i in range(60):
        write(f"data/{i}.h5", u=RIGHT + i)
    write_virtual("data/v.h5", "u", (60, 8), [(i, f"{i}.h5", "u", (8,), None) for i in range(60)])
    outcome = import_one(
        "data/v.h5", "u", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
    )
    outcome.assert_equals(np.add.outer(np.arange(60), RIGHT))


def test_a_source_that_another_program_has_locked_is_read_or_refused():
    write("data/a.h5", x=np.ones((2, 3)))
    write("data/part0.h5", x=np.ones((2, 3)))
    write_virtual("data/v.h5", "fixed", (2, 3), [(np.s_[:], "a.h5", "x", (2, 3), None)])
    write_endless("data/v.h5", "growing", "a.h5", 0, 1, 1, h5s.UNLIMITED)
    write_endless("data/v.h5", "numbered", "part%b.h5", 0, 2, 2, None)
    with h5py.File("data/a.h5", "r+"), h5py.File("data/part0.h5", "r+"):
        fixed, *endless = import_all(
            [Job("data/v.h5", n) for n in ("fixed", "growing", "numbered")]
        )
    fixed.assert_equals(np.ones((2, 3)))
    for outcome in endless:  # whether HDF5 itself gets past the lock depends on its version
        if outcome.status == Status.OK:
            outcome.assert_equals(np.ones((2, 3)))
        else:
            outcome.assert_refused(Status.IO, "lock")


def test_a_source_that_has_shrunk_is_refused():
    write("data/a.h5", u=RIGHT[:5])
    write_virtual("data/v.h5", "all", (8,), [(np.s_[:], "a.h5", "u", (8,), None)])
    write_virtual("data/v.h5", "part", (4,), [(np.s_[:], "a.h5", "u", (8,), np.s_[4:])])
    for outcome in import_all([Job("data/v.h5", "all"), Job("data/v.h5", "part")]):
        outcome.assert_refused(Status.MISMATCH, "a.h5:u", "does not fit")


def write_three_kinds(path, name):
    write(path, linked=h5py.ExternalLink(f"{name}.h5", "u"))
    virtual_name = f"{name}.h5".replace("%", "%%")
    write_virtual(path, "virtual", (8,), [(np.s_[:], virtual_name, "u", (8,), None)])
    with h5py.File(path, "a") as file:
        pieces = [(f"{name}.raw", 0, 24), (f"{name}.raw", 24, h5py.h5f.UNLIMITED)]
        file.create_dataset("raw", (8,), "f8", external=pieces)
    return [Job("main.h5", kind) for kind in ("linked", "virtual", "raw")]


def write_targets(name, values):
    write(f"{name}.h5", u=values)
    values.tofile(f"{name}.raw")


def test_files_are_found_beside_the_target_of_a_symbolic_link():
    jobs = write_three_kinds("data/main.h5", "50%")
    write_targets("data/50%", RIGHT)
    write_targets("50%", -RIGHT)  # in the working directory, where HDF5 would look
    os.mkdir("links")
    os.symlink("../data/main.h5", "links/main.h5")
    for outcome in import_all([Job("links/main.h5", job.dataset) for job in jobs]):
        outcome.assert_equals(RIGHT)


@pytest.mark.parametrize("prefix", ["data", "${ORIGIN}/data"])
def test_files_are_found_where_hdf5s_variables_say(prefix):
    jobs = write_three_kinds("main.h5", "a")
    write_targets("data/a", RIGHT)
    variables = ["HDF5_EXT_PREFIX", "HDF5_VDS_PREFIX", "HDF5_EXTFILE_PREFIX"]
    for variable, outcome in zip(variables, import_all(jobs)):
        outcome.assert_refused(Status.NOT_FOUND, "missing", variable)
    for outcome in import_all(jobs, env={**os.environ, **dict.fromkeys(variables, prefix)}):
        outcome.assert_equals(RIGHT)


def test_a_truncated_raw_file_is_refused():
    *_, raw = write_three_kinds("main.h5", "a")
    write_virtual("main.h5", "above", (8,), [(np.s_[:], ".", "raw", (8,), None)])
    RIGHT[:7].tofile("a.raw")
    for outcome in import_all([raw, Job("main.h5", "above")]):
        outcome.assert_refused(Status.DAMAGED, "a.raw", "truncated", "64", "56")


def test_links_and_virtual_datasets_that_never_end_are_refused():
    write("a.h5", soft=h5py.SoftLink("/external"), external=h5py.ExternalLink("a.h5", "soft"))
    write("v.h5", level0=[1.0])
    for level in range(1, 9):  # 12 ** 8 paths to one cell
        below = [(np.s_[:], ".", f"level{level - 1}", (1,), None)] * 12
        write_virtual("v.h5", f"level{level}", (1,), below)
    loop, fan = import_all([Job("a.h5", "soft"), Job("v.h5", "level8")])
    loop.assert_refused(Status.UNSUPPORTED, "more than 16 links")
    fan.assert_refused(Status.UNSUPPORTED, "over 20000 sources")
