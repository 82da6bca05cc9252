"""stowage import"""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from command import FAILURE, as_json, by_name, complaint, lines, stowage
from shelves import DTYPES, assert_all_same, assert_same, commit, generations, newest, noise

BOTH_ORDERS = {f"{d}{n}": d.newbyteorder(o) for d in DTYPES for o, n in (("<", "l"), (">", "b"))}
SAMPLES = os.environ.get("STOW_TEST_SAMPLES")


def write(path, **contents):
    with h5py.File(path, "w") as file:
        file.update(contents)


def skipped(report):
    return {(entry["dataset"], entry["attribute"]) for entry in report["skipped"]}


def test_every_dtype_byte_order_and_layout():
    layouts = {
        "plain": {},
        "chunked": {"chunks": (2, 3)},
        "squeezed": {"compression": "gzip", "shuffle": True, "fletcher32": True},
    }
    expected = {}
    with h5py.File("a.h5", "w") as file:
        for name, dtype in BOTH_ORDERS.items():
            shapes = {"scalar": (), "empty": (3, 0)} | dict.fromkeys(layouts, (5, 7))
            for form, shape in shapes.items():
                values = expected[f"{form}/{name}"] = noise(dtype, shape)
                file.create_dataset(f"{form}/{name}", data=values, **layouts.get(form, {}))
        expected["matlab"] = noise("c16", 4)
        file["matlab"] = expected["matlab"].view([("real", "f8"), ("imag", "f8")])
        file["eight"] = expected["eight"] = noise("i2", (2,) * 8)
    report = as_json("import", "s", "a.h5")
    assert (report["generation"], report["skipped"]) == (1, [])
    assert {n: (e["dtype"], e["shape"]) for n, e in by_name(report["imported"]).items()} == {
        name: (values.dtype.name, list(values.shape)) for name, values in expected.items()
    }
    assert_all_same(newest("s"), expected)
    stowage("verify", "s")


def test_npy_files():
    cases = [(noise(dtype, (2, 3)), (1, 0)) for dtype in list(BOTH_ORDERS.values())[1::2]]
    cases += [(noise("<f8", shape), (1, 0)) for shape in ((), (0,), (4, 0), (7,))]
    cases += [(np.asfortranarray(noise("<i4", (2, 3, 4))), (major, 0)) for major in (1, 2, 3)]
    os.mkdir("in")
    for values, version in cases:
        with open("in/u.v1.npy", "wb") as file:
            np.lib.format.write_array(file, values, version)
        stowage("import", "s", "in/u.v1.npy")
        assert_same(newest("s")["u.v1"], values)


def test_attributes_come_along():
    attrs = {"scale_factor": np.float32(0.25), "range": np.array([1, 2**40], ">i8"), "units": "m²"}
    with h5py.File("a.h5", "w") as file:
        file["u"] = np.arange(3, dtype="i2")
        file["u"].attrs.update(attrs, fixed=np.bytes_("K"), record=np.zeros(1, "i4,f8"))
    assert lines("import", "s", "a.h5")[0].startswith("skipped attribute record of u: ")
    assert skipped(as_json("import", "s", "a.h5:u")) == {("u", "record")}
    assert_same(newest("s")["u"], np.arange(3, dtype="i2"))  # not scaled
    assert as_json("ls", "s")["arrays"][0]["attributes"] == {
        "scale_factor": {"dtype": "float32", "value": [0.25]},
        "range": {"dtype": "int64", "value": [1, 2**40]},
        "units": {"dtype": "text", "value": "m²"},
        "fixed": {"dtype": "text", "value": "K"},
    }


def test_what_cannot_be_represented_is_skipped_or_refused():
    odd = {"text": "a", "records": np.zeros(2, "i4,f8"), "long": np.ones(2, np.longdouble)}
    odd |= {"nine": np.ones((1,) * 9), "nowhere": h5py.SoftLink("/absent"), ".hidden": [1]}
    write("a.h5", u=[1], **odd)
    shown = lines("import", "s", "a.h5")
    assert sorted(line.split(":")[0] for line in shown[:-2]) == sorted(f"skipped {n}" for n in odd)
    assert shown[-2:] == ["imported u: int64 (1)", "committed s@1"]
    assert list(newest("s")) == ["u"]
    for name in [*odd, "absent"]:
        assert name in complaint("import", "t", f"a.h5:{name}")
    for name in "text", ".hidden":
        write("odd.h5", **{name: odd[name]})
        report = as_json("import", "t", "odd.h5", status=FAILURE)
        assert skipped(report) == {(name, None)}
        assert "no dataset that can be imported" in report["error"]
    assert not os.path.exists("t")
    stowage("import", "t", "a.h5:.hidden", "--as", "shown")


def test_names():
    os.mkdir("a:b")
    write("a:b/c:d.h5", **{"g/e:f": [1], "h": [2]})
    write("one.h5", only=[3])
    np.save("a:b/x:y.npy", [4])
    cases = {
        "a:b/c:d.h5": {"g/e:f": [1], "h": [2]},
        "a:b/c:d.h5 --as p": {"p/g/e:f": [1], "p/h": [2]},
        "a:b/c:d.h5:g/e:f": {"g/e:f": [1]},
        "a:b/c:d.h5:/g/e:f --as /p/q": {"p/q": [1]},
        "one.h5 --as p": {"p": [3]},
        "one.h5 --as p/": {"p/only": [3]},
        "a:b/x:y.npy": {"x:y": [4]},
        "a:b/x:y.npy --as p": {"p": [4]},
        "a:b/x:y.npy --as p/": {"p/x:y": [4]},
    }
    for number, (words, expected) in enumerate(cases.items()):
        stowage("import", f"s{number}", *words.split())
        assert_all_same(newest(f"s{number}"), expected)


def test_importing_onto_a_shelf_keeps_the_rest_and_says_what_it_replaces():
    commit("s", {"u": np.ones(3), "v": np.ones(2), "g/w": np.ones(1)}, step=7)
    write("a.h5", u=[[1, 2]], x=[3])
    assert lines("import", "s", "a.h5") == [
        "imported u: int64 (1, 2), replacing what had that name",
        "imported x: int64 (1)",
        "committed s@2",
    ]
    assert_all_same(newest("s"), {"u": [[1, 2]], "v": np.ones(2), "g/w": np.ones(1), "x": [3]})
    assert [g["step"] for g in as_json("ls", "s")["generations"]] == [7, 7]
    assert "g/w" in complaint("import", "s", "a.h5:x", "--as", "g")
    assert generations("s") == [1, 2]


def npy(header, data=bytes(16), version=b"\1\0"):
    return b"\x93NUMPY" + version + len(header).to_bytes(2, "little") + header.encode() + data


def test_bad_files_are_refused_and_leave_no_shelf():
    good = "{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }\n"
    with h5py.File("a.h5", "w") as file:
        chunked = file.create_dataset("u", data=noise("f8", 5000), compression="gzip")
        at = chunked.id.get_chunk_info(0).byte_offset + 10
    hdf5 = Path("a.h5").read_bytes()
    bad = {
        "empty": b"",
        "text": b"1,2,3\n" * 100,
        "short data": npy(good)[:-1],
        "short header": npy(good)[:30],
        "version": npy(good, version=b"\x09\0"),
        "no shape": npy(good.replace("'shape': (2,), ", "")),
        "negative": npy(good.replace("(2,)", "(-2,)")),
        "overflow": npy(good.replace("(2,)", f"({2**62}, {2**62})")),
        "objects": npy(good.replace("<f8", "|O")),
        "strings": npy(good.replace("<f8", "<U2")),
        "long double": npy(good.replace("<f8", "<f16"), bytes(32)),
        "records": npy(good.replace("'<f8'", "[('a', '<f4'), ('b', '<i4')]")),
        "short HDF5": hdf5[: len(hdf5) // 2],
        "bad chunk": hdf5[:at] + bytes(20) + hdf5[at + 20 :],
    }
    for name, contents in bad.items():
        Path(name).write_bytes(contents)
        assert name in complaint("import", "s", name)
        assert not os.path.exists("s"), name
    Path("good").write_bytes(npy(good))
    for word in "absent.npy", "absent.h5:u", "good:u", ".":
        assert word.split(":")[0] in complaint("import", "s", word)
    assert "absent/s" in complaint("import", "absent/s", "good")
    assert not os.path.exists("s")
    stowage("import", "s", "good")


def numbers_in(values):
    """None if a shelf has no dtype for them."""
    if values.dtype.names == ("real", "imag"):
        return values["real"] + 1j * values["imag"]
    return values if values.dtype.newbyteorder("=") in DTYPES else None


def as_h5py_reads(path):
    found = {}

    def visit(name, member):
        if isinstance(member, h5py.Dataset):
            try:
                values = np.empty(0, member.dtype) if member.shape is None else member[...]
                if "MATLAB_empty" in member.attrs:
                    values = np.empty(values[::-1])
                is_text = member.attrs.get("MATLAB_class") == b"char"
                is_dimension = b"not a netCDF variable" in member.attrs.get("NAME", b"")
                found[name] = None if is_text or is_dimension else numbers_in(values)
            except ValueError:  # quadruple precision
                found[name] = None

    with h5py.File(path) as file:
        file.visititems(visit)
    return found


@pytest.mark.skipif(not SAMPLES, reason="configure with -DSTOWAGE_SAMPLES=DIR to read DIR/samples")
def test_every_numeric_dataset_of_the_samples():
    paths = [p for p in Path(SAMPLES, "samples").iterdir() if p.is_file() and p.suffix != ".md"]
    assert paths
    for path in paths:
        print(path)
        shelf = path.name
        if path.suffix != ".npy":
            expected, report = as_h5py_reads(path), as_json("import", shelf, path)
            assert skipped(report) >= {(name, None) for name, v in expected.items() if v is None}
            assert_all_same(newest(shelf), {n: v for n, v in expected.items() if v is not None})
        elif numbers_in(np.load(path)) is None:
            assert path.name in complaint("import", shelf, path)
        else:
            stowage("import", shelf, path)
            assert_same(newest(shelf)[path.stem], np.load(path))


def test_all_that_is_left_out_is_named():
    with h5py.File("a.h5", "w") as file:
        file["g/e"] = np.array([1, 0], h5py.enum_dtype({"off": 0, "on": 1}, "i2"))
        file.attrs["title"] = file["g"].attrs["title"] = "dropped"
        file["g/e"].attrs["matrix"] = np.arange(6).reshape(2, 3)
    report = as_json("import", "s", "a.h5")
    assert skipped(report) == {("/", "title"), ("g", "title"), ("g/e", "labels"), ("g/e", "matrix")}
    assert report["skipped"][-1]["reason"].endswith("off, on")
    [array] = as_json("ls", "s")["arrays"]
    assert array["dtype"] == "int16"
    assert array["attributes"] == {"matrix": {"dtype": "int64", "value": [0, 1, 2, 3, 4, 5]}}
