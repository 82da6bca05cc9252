"""stow_import() on files that h5py writes, and on samples from other programs."""

import os
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
from importing import (
    REALS,
    TEAMS,
    Job,
    Status,
    as_netcdf4_reads,
    import_all,
    import_one,
    noise,
    write,
)


def as_record(values, real, imaginary, order):
    records = np.empty(values.shape, [(name, values.real.dtype) for name in order])
    records[real], records[imaginary] = values.real, values.imag
    return records


def write_types(file):
    expected = {}
    for dtype in [order + code for order in "<>" for code in [*REALS, "c8", "c16"]] + ["V5"]:
        file[dtype] = expected[dtype] = noise(dtype, 5, 7)
    for dtype in ["i1", ">u2", "<i4"]:
        values = expected[f"enum {dtype}"] = np.array([7, 0, 1, 7], dtype)
        labelled = h5py.enum_dtype({"a": 0, "b": 1, "c": 7}, dtype)
        file.create_dataset(f"enum {dtype}", data=values, dtype=labelled)
    for dtype in ["<c8", ">c16"]:
        values = (np.arange(6) + 0.5j).astype(dtype)
        for real, imaginary in [("r", "i"), ("real", "imag")]:
            for order in [(real, imaginary), (imaginary, real)]:
                file[f"{dtype} {order}"] = as_record(values, real, imaginary, order)
                expected[f"{dtype} {order}"] = values
    return expected


def write_layouts(file):
    compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    compact.set_layout(h5py.h5d.COMPACT)
    cube = noise(">i4", 11, 13, 9)
    layouts = {
        "compact": {"data": cube, "dcpl": compact},
        "chunked": {"data": cube, "chunks": (4, 5, 2)},
        "tiny chunks": {"data": cube, "chunks": (1, 1, 1)},
        "growable": {"data": cube, "chunks": (20, 3, 30), "maxshape": (None, 13, None)},
        "filtered": {"data": cube, "compression": "gzip", "shuffle": True, "fletcher32": True},
        "never written": {"shape": (4, 5), "dtype": "f4"},
        "fill value": {"shape": (9, 5), "dtype": "i2", "chunks": (2, 2), "fillvalue": -3},
        "several slabs": {"data": noise("f8", 3, 400, 1000)},
        "8 dimensions": {"data": noise("u2", 2, 1, 3, 2, 1, 2, 2, 3)},
        "one cell": {"data": noise("f8", 1)},
        "scalar": {"data": np.array(-2.5, ">f4")},
        "empty": {"shape": (3, 0, 2), "dtype": "i8"},
        "some/组/inner": {"data": cube},
    }
    for name, options in layouts.items():
        file.create_dataset(name, **options)
    file["fill value"][3:5, 1] = 8
    file["soft"] = h5py.SoftLink("/some/组/inner")
    file["null"] = h5py.Empty("f4")
    return {name: file[name][()] for name in [*layouts, "soft"]} | {"null": np.empty(0, "f4")}


@pytest.fixture(scope="module")
def variety(tmp_path_factory):
    path = tmp_path_factory.mktemp("variety") / "variety.h5"
    with h5py.File(path, "w", userblock_size=1024) as file:
        return path, write_types(file) | write_layouts(file)


@TEAMS
def test_values_arrive_as_stored_in_either_order(variety, ranks):
    path, expected = variety
    jobs = [Job(path, name, order=order) for name in expected for order in "CF"]
    for job, outcome in zip(jobs, import_all(jobs, ranks)):
        print(job)
        outcome.assert_equals(expected[job.dataset])


@TEAMS
def test_float64_takes_what_it_holds_exactly_and_nothing_else(tmp_path, ranks):
    exact = {code: noise(">" + code, 40) for code in REALS if code not in ("i8", "u8")}
    exact["f2"] = np.arange(65536, dtype="u2").view("f2")
    exact["i8"] = np.array([0, 2**53, -(2**53) - 2, -(2**63), 2**62 + 2**10], "i8")
    exact["u8"] = np.array([1, 2**64 - 2**11], "u8")
    inexact = {  # only the last rank meets them
        "odd": np.array([0, 0, 2**53 + 1], "i8"),
        "negative": np.array([0, 0, -(2**63) + 1], ">i8"),
        "unsigned": np.array([0, 0, 2**64 - 1], "u8"),
    }
    path = write(tmp_path / "a.h5", **exact, **inexact)
    outcomes = import_all([Job(path, name, "float64") for name in exact | inexact], ranks)
    for values, outcome in zip(exact.values(), outcomes):
        assert outcome.status == Status.OK, outcome.message
        with np.errstate(invalid="ignore"):
            np.testing.assert_array_equal(outcome.values, values.astype("f8"))
    for values, outcome in zip(inexact.values(), outcomes[len(exact) :]):
        outcome.assert_refused(Status.MISMATCH, "exactly", str(abs(int(values[-1]))))


@pytest.mark.parametrize(
    ("stored", "wanted"),
    [("float64", "float32"), ("int16", "int32"), ("uint8", "bool"), ("complex64", "float64")],
)
def test_no_other_dtype_is_converted(tmp_path, stored, wanted):
    outcome = import_one(write(tmp_path / "a.h5", x=np.ones((2, 3), stored)), "x", wanted)
    outcome.assert_refused(Status.MISMATCH, "a.h5:x", f"{stored} (2, 3)", f"{wanted} (2, 3)")


def write_unreadable(path):
    write(
        path,
        fixed=np.array([b"ab"]),
        variable="text",
        records=np.zeros(2, "f8,i4"),
        mixed=np.zeros(2, [("r", "f4"), ("i", "f8")]),
        extended=np.ones(2, np.longdouble),
        deep=np.zeros((1,) * 9),
        dangling=h5py.SoftLink("/nowhere"),
        named_type=np.dtype("f8"),
    )
    with h5py.File(path, "a") as file:
        file.create_group("group")
        file.create_dataset("ragged", (2,), h5py.vlen_dtype("i4"))
        file.create_dataset("lzf", data=np.zeros(1000), compression="lzf")  # only h5py has it
        summed = file.create_dataset("summed", data=np.ones(90), chunks=(10,), fletcher32=True)
        last_chunk = summed.id.get_chunk_info(8).byte_offset
    with open(path, "r+b") as file:
        file.seek(last_chunk)
        file.write(b"\1")


@TEAMS
def test_refusals_name_the_file_the_dataset_and_the_cause(tmp_path, ranks):
    write_unreadable(tmp_path / "a.h5")
    (tmp_path / "text.h5").write_text("not HDF5\n" * 1000)
    (tmp_path / "empty.h5").touch()
    (tmp_path / "classic.nc").write_bytes(b"CDF\1" + bytes(28))
    np.savez(tmp_path / "a.npz", x=[1])
    (tmp_path / "cut.h5").write_bytes((tmp_path / "a.h5").read_bytes()[:3000])
    refusals = [
        ("a.h5", "fixed", Status.UNSUPPORTED, "strings"),
        ("a.h5", "variable", Status.UNSUPPORTED, "strings"),
        ("a.h5", "records", Status.UNSUPPORTED, "compound"),
        ("a.h5", "mixed", Status.UNSUPPORTED, "compound"),
        ("a.h5", "extended", Status.UNSUPPORTED, "long double"),
        ("a.h5", "ragged", Status.UNSUPPORTED, "not numbers"),
        ("a.h5", "deep", Status.UNSUPPORTED, "9 dimensions"),
        ("a.h5", "group", Status.ARGUMENT, "not a dataset"),
        ("a.h5", "/", Status.ARGUMENT, "not a dataset"),
        ("a.h5", "named_type", Status.ARGUMENT, "not a dataset"),
        ("a.h5", "absent", Status.NOT_FOUND, "no such dataset"),
        ("a.h5", "absent/x", Status.NOT_FOUND, "no such dataset"),
        ("a.h5", "fixed/x", Status.NOT_FOUND, "no such dataset"),
        ("a.h5", "dangling", Status.NOT_FOUND, "no such dataset"),
        ("a.h5", "lzf", Status.UNSUPPORTED, "filter 32000 (lzf)"),
        ("a.h5", "summed", Status.IO, "checksum"),
        ("absent.h5", "x", Status.NOT_FOUND, "no such file"),
        ("text.h5", "x", Status.IO, "not a readable HDF5 file"),
        ("empty.h5", "x", Status.IO, "not a readable HDF5 file"),
        ("cut.h5", "x", Status.IO, "truncated"),
        ("classic.nc", "x", Status.UNSUPPORTED, "classic netCDF file; `stowage import`"),
        ("a.npz", "x", Status.UNSUPPORTED, ".npz file, `stowage import`"),
        (".", "x", Status.IO, "not a regular file"),
    ]
    outcomes = import_all([Job(*refusal[:2]) for refusal in refusals], ranks, cwd=tmp_path)
    for (path, dataset, status, cause), outcome in zip(refusals, outcomes):
        outcome.assert_refused(status, f"{path}:{dataset}", cause)


def write_links(path, target):
    write(
        path,
        external=h5py.ExternalLink(target, "/x"),
        root=h5py.ExternalLink(target, "/"),
        soft=h5py.SoftLink("/external"),
        own=np.arange(6.0),
    )
    sources = {"virtual": (target, "x"), "nested": (".", "virtual"), "indirect": (".", "external")}
    with h5py.File(path, "a") as file:
        for name, source in sources.items():
            layout = h5py.VirtualLayout((6,), "f8")
            layout[:3] = h5py.VirtualSource(".", "own", (6,))[:3]
            layout[3:] = h5py.VirtualSource(*source, (6,))[3:]
            file.create_virtual_dataset(name, layout, fillvalue=-1)
    return ["external", "root/x", "soft", *sources]


@pytest.mark.parametrize("decoy", [False, True], ids=["no decoy", "decoy"])
@pytest.mark.parametrize("link", ["relative", "absolute", "moved"])
@pytest.mark.parametrize("target", ["present", "missing", "lacking"])
def test_links_lead_to_files_beside_their_own(tmp_path, target, link, decoy):
    """HDF5 would fall back on the working directory, or on the fill value."""
    directory = {"relative": Path(), "absolute": tmp_path / "data", "moved": tmp_path / "gone"}
    names = write_links(tmp_path / "data/links.h5", str(directory[link] / "target.h5"))
    if target != "missing":
        write(tmp_path / "data/target.h5", **{"x" if target == "present" else "y": np.arange(6.0)})
    if decoy:
        write(tmp_path / "target.h5", x=np.full(6, 99.0))
    for outcome in import_all([Job("data/links.h5", name) for name in names], cwd=tmp_path):
        if target == "present":
            outcome.assert_equals(np.arange(6.0))
        else:
            cause = "target.h5" if target == "missing" else "no such dataset"
            outcome.assert_refused(Status.NOT_FOUND, cause)


def test_a_virtual_dataset_that_contains_itself_is_refused(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        layout = h5py.VirtualLayout((2,), "f8")
        layout[:] = h5py.VirtualSource(".", "loop", (2,))
        file.create_virtual_dataset("loop", layout)
    import_one(tmp_path / "a.h5", "loop").assert_refused(Status.UNSUPPORTED, "too deeply")


def as_h5py_reads(dataset):
    """None if there is no dtype for it."""
    try:
        dtype = dataset.dtype
    except ValueError:  # quadruple precision
        return None
    if dataset.attrs.get("MATLAB_class") == b"char":
        return None
    if "MATLAB_empty" in dataset.attrs:
        return np.empty(dataset[()][::-1])
    if dtype.names == ("real", "imag"):
        return dataset[()]["real"] + 1j * dataset[()]["imag"]
    if dtype.kind not in "biufc" or dtype.type in (np.longdouble, np.clongdouble):
        return None
    return np.empty(0, dtype) if dataset.shape is None else dataset[()]


def read_sample(path):
    if path.suffix == ".nc":
        with netCDF4.Dataset(path) as file:
            return [(Job(path, name), as_netcdf4_reads(v)) for name, v in file.variables.items()]
    names = []
    with h5py.File(path) as file:
        file.visit(names.append)
        found = [file[name] for name in names if isinstance(file[name], h5py.Dataset)]
        return [(Job(path, dataset.name), as_h5py_reads(dataset)) for dataset in found]


@TEAMS
def test_every_dataset_of_the_samples(ranks):
    if not os.environ.get("STOW_TEST_SAMPLES"):
        pytest.skip("configure with -DSTOWAGE_SAMPLES=DIR to read the files in DIR/samples")
    paths = sorted(Path(os.environ["STOW_TEST_SAMPLES"], "samples").iterdir())
    cases = [case for path in paths if h5py.is_hdf5(path) for case in read_sample(path)]
    assert cases
    for (job, expected), outcome in zip(cases, import_all([job for job, _ in cases], ranks)):
        print(job)
        if expected is None:
            outcome.assert_refused(Status.UNSUPPORTED, job.dataset)
        else:
            outcome.assert_equals(expected)
