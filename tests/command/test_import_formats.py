"""stowage import, of formats and conventions beyond plain HDF5 and .npy."""

import gzip
import io
import os
import pickle
import resource
import tarfile
import warnings
import zipfile
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
from command import as_json, by_name, complaint, lines, stowage
from programs import BUILD
from shelves import DTYPES, assert_all_same, commit, newest, noise

CLASSIC = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]


def reasons(report):
    return {(entry["dataset"], entry["attribute"]): entry["reason"] for entry in report["skipped"]}


def attributes(name):
    listed = by_name(as_json("ls", "s")["arrays"])[name]["attributes"]
    return {key: attribute["value"] for key, attribute in listed.items()}


def write_netcdf(path, version):
    """Gives the stored values, as netCDF4 reads them."""
    wide = ["u1", "u2", "u4", "i8", "u8"] if version in ("NETCDF4", CLASSIC[2]) else []
    with netCDF4.Dataset(path, "w", format=version) as file:
        file.title = "a title"
        for name, length in {"time": None, "y": 3, "x": 5, "many": 70001}.items():
            file.createDimension(name, length)
        for dtype in ["i1", "i2", "i4", "f4", "f8", *wide]:
            file.createVariable(dtype, dtype, ("time", "x"))[:4] = noise(dtype, (4, 5))
        file.createVariable("time", "f8", "time")[:2] = [0, 6]
        file.createVariable("y", "f4", "x")[:] = np.arange(5)
        file.createVariable("scalar", "i4")[:] = 7
        file.createVariable("long", "f8", ("y", "many"))[:] = noise("f8", (3, 70001))
        file.createVariable("text", "S1", "x")
        packed = file.createVariable("sst", "i2", ("time", "y", "x"), fill_value=-1)
        packed.setncatts({"scale_factor": np.float32(0.5), "units": "°C", "range": [1.0, 2.0]})
        packed[1] = np.arange(15).reshape(3, 5)
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        return {name: v[...] for name, v in file.variables.items() if name != "text"}


@pytest.mark.parametrize("version", [*CLASSIC, "NETCDF4"])
def test_netcdf_arrives_as_netcdf4_reads_it(version):
    expected = write_netcdf("a.nc", version)
    commit("s", {"x": np.ones(2)})  # which the dimension must not replace
    report = as_json("import", "s", "a.nc")
    assert_all_same(newest("s"), expected | {"x": np.ones(2)})
    assert [entry["name"] for entry in report["imported"] if entry["packed"]] == ["sst"]
    assert attributes("time") == attributes("y") == {}
    assert attributes("sst") == {
        "_FillValue": [-1],
        "scale_factor": [0.5],
        "units": "°C",
        "range": [1, 2],
    }
    left_out = reasons(report)
    assert "strings" in left_out.pop(("text", None)) and left_out.pop(("/", "title"))
    assert all("dimension" in reason for reason in left_out.values())
    assert any(dataset == "sst" for dataset, _ in left_out)
    with netCDF4.Dataset("s/latest.h5") as shelf, netCDF4.Dataset("a.nc") as file:
        assert shelf["sst"][:].tolist() == file["sst"][:].tolist()

    assert "still packed" in lines("import", "s", "a.nc:/sst", "--as", "u")[-2]
    stowage("import", "s", "a.nc:y", "--as", "u")
    assert newest("s")["u"].tolist() == [0, 1, 2, 3, 4] and attributes("u") == {}
    for name in "text", "x", "absent":
        assert f"a.nc:{name}" in complaint("import", "s", f"a.nc:{name}")


@pytest.mark.parametrize("version", CLASSIC)
@pytest.mark.parametrize("dimensions", [["x"], [("time", "x")], [("time", "x")] * 2])
def test_a_truncated_classic_file_is_refused(version, dimensions):
    """libnetcdf reads zeros there. A lone record variable has no padding between its records."""
    with netCDF4.Dataset("a.nc", "w", format=version) as file:
        file.createDimension("time"), file.createDimension("x", 3)
        for i, axes in enumerate(dimensions):
            file.createVariable(f"v{i}", "i1", axes)[:] = np.full((2, 3) if axes != "x" else 3, 77)
    whole = Path("a.nc").read_bytes()
    Path("a.nc").write_bytes(whole[: whole.rindex(77) + 1])
    stowage("import", "s", "a.nc")
    assert all((values == 77).all() for values in newest("s").values())
    Path("a.nc").write_bytes(whole[: whole.rindex(77)])
    assert "truncated" in complaint("import", "s", "a.nc")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_arrives_as_numpy_reads_it(save):
    arrays = {
        f"{d}{i}": noise(d.newbyteorder(o), (2, 3)) for d in DTYPES for i, o in enumerate("<>")
    }
    arrays |= {
        "scalar": np.array(2.5),
        "empty": np.ones((3, 0)),
        "g/long": noise(">f8", (3, 70001)),
    }
    by_columns = np.asfortranarray(noise("i4", (300, 400)))
    save("a.npz", **arrays, f=by_columns, text=["a"], objects=np.array([None]))
    with zipfile.ZipFile("a.npz", "a") as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        archive.writestr("README", "hello")
        with archive.open("scalar.npy", "w") as again:
            np.save(again, 3.5)
    report = as_json("import", "s", "a.npz")
    assert {name for name, _ in reasons(report)} == {"text", "objects", "README"}
    assert by_name(report["imported"])["f"]["order"] == "column-major"
    with np.load("a.npz") as loaded:
        assert_all_same(newest("s"), {n: loaded[n] for n in arrays} | {"f": by_columns.T})
    assert lines("import", "s", "a.npz:empty", "--as", "u")[0] == "imported u: float64 (3, 0)"
    for name in "text", "absent":
        assert f"a.npz:{name}" in complaint("import", "s", f"a.npz:{name}")


def test_a_damaged_npz_is_refused_and_leaves_no_shelf():
    np.savez("a.npz", u=np.ones(20000))
    whole = Path("a.npz").read_bytes()
    bad = {
        "CRC": whole[:100000] + b"\1" + whole[100001:],
        "truncated": whole[:100000],
        "length": whole.replace(b"(20000,)", b"(19999,)"),
    }
    for cause, contents in bad.items():
        Path("a.npz").write_bytes(contents)
        assert cause in stowage("import", "s", "a.npz", status=1).stderr
        assert not os.path.exists("s")


@pytest.mark.parametrize("file", ["a.npz", "deflated.npz", "u.npy", "a.nc", "a.h5"])
def test_a_commit_that_starts_over_after_a_full_quota_stores_the_same(file):
    u = noise("f8", (600, 700))
    np.savez("a.npz", u=u)
    np.savez_compressed("deflated.npz", u=np.asfortranarray(u.T))
    np.save("u.npy", u)
    for path, version in ("a.nc", CLASSIC[0]), ("a.h5", "NETCDF4"):
        with netCDF4.Dataset(path, "w", format=version) as made:
            axes = [made.createDimension(*axis).name for axis in zip("yx", u.shape)]
            made.createVariable("u", "f8", axes)[:] = u
    commit("s", {"u": np.zeros_like(u)}, keep=2, times=2)
    meddling = {
        "LD_PRELOAD": f"{BUILD}/tests/bin/libcommand_meddler.so",
        "STOW_TEST_MEDDLE": "quota",
        "ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0",
    }
    assert "short of room" in stowage("import", "s", file, env=os.environ | meddling).stderr
    assert_all_same(newest("s"), {"u": u})


def test_matlabs_empty_arrays_text_and_objects():
    variables = {
        "a": (np.ones((3, 2)), "double"),
        "empty": (np.uint64([0, 10]), "single"),
        "text": (np.uint16([[104], [105]]), "char"),
        "date": (np.uint32([[0xDD000000, 2, 1, 1, 1, 1]]), "datetime"),
        "#refs#/b": (np.ones((1, 1)), "double"),
    }
    with h5py.File("a.mat", "w", userblock_size=512) as file:
        for name, (values, kind) in variables.items():
            file.create_dataset(name, data=values).attrs["MATLAB_class"] = np.bytes_(kind)
        file["empty"].attrs["MATLAB_empty"] = np.uint8(1)
    left_out = reasons(as_json("import", "s", "a.mat"))
    assert_all_same(newest("s"), {"a": np.ones((3, 2)), "empty": np.empty((10, 0), "f4")})
    assert sorted(left_out) == [("#refs#", None), ("date", None), ("text", None)]
    assert "datetime" in left_out["date", None]


def test_a_missing_filter_skips_only_its_dataset():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("squeezed", data=np.ones(999), compression="lzf")  # only h5py has it
        file["plain"] = [1.0]
    assert "lzf" in reasons(as_json("import", "s", "a.h5"))["squeezed", None]
    assert list(newest("s")) == ["plain"]


def test_other_formats_are_refused_by_name():
    tar = io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("a.nc"))
    formats = {
        "GRIB": b"GRIB\0\0\0\2",
        "HDF4": b"\x0e\x03\x13\x01",
        "MATLAB 5": b"MATLAB 5.0 MAT-file".ljust(128),
        "FITS": b"SIMPLE  =                    T",
        "Parquet": b"PAR1",
        "pickle": pickle.dumps(np.ones(2)),
        "gzip": gzip.compress(b"CDF\1"),
        "tar": tar.getvalue(),
    }
    for name, contents in formats.items():
        Path("file").write_bytes(contents)
        assert name in complaint("import", "s", "file")
    with zipfile.ZipFile("file", "w") as archive:
        archive.writestr("model/data.pkl", "")
    assert "PyTorch" in complaint("import", "s", "file")
    os.mkdir("store")
    Path("store/.zgroup").touch()
    assert "Zarr" in complaint("import", "s", "store")
    assert not os.path.exists("s")


def test_groups_that_are_deep_or_met_twice_are_skipped():
    with h5py.File("a.h5", "w") as file:
        file["u"] = file["/".join(["deep"] * 140)] = [1]
        file["a/u"] = [2]
        file["a/loop"] = file["b"] = file["a"]
    left_out = reasons(as_json("import", "s", "a.h5"))
    assert left_out.pop(("/".join(["deep"] * 129), None)) == "its groups nest too deeply"
    assert left_out == dict.fromkeys([("a/loop", None), ("b", None)], "it is another name for a")
    assert sorted(newest("s")) == ["a/u", "u"]


def seconds_of_cpu():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def test_input_past_a_limit_is_refused():
    with h5py.File("a.h5", "w", libver="latest") as file:
        file.create_dataset("chunk", (1 << 28,), "f8", chunks=(1 << 28,), compression="gzip")
        file.create_dataset("many", data=[1]).attrs.update({f"a{i}": 1 for i in range(8193)})
    count = b"\0\0\0\0\0\0\0\x0a\x7f\xff\xff\xff"
    Path("dimensions.nc").write_bytes(b"CDF\1" + count)
    Path("name.nc").write_bytes(b"CDF\1" + count[:8] + b"\0\0\0\1\0\0\x10\0" + bytes(8000))
    causes = {
        "a.h5:chunk": "the limit is 1073741824",
        "a.h5:many": "more than 8192 attributes",
        "dimensions.nc": "over 1000000 dimensions",
        "name.nc": "malformed",
    }
    for source, cause in causes.items():
        assert cause in complaint("import", "s", source, preexec_fn=seconds_of_cpu)
