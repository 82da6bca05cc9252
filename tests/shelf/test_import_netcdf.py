"""stow_import() gives what netCDF4 gives, with NaN for what that masks."""

import h5py
import netCDF4
import numpy as np
import pytest
from importing import TEAMS, Job, Status, as_netcdf4_reads, import_all, import_one, write

F32 = np.float32
STORED = np.array([-32767, -3, -1, 0, 1, 2, 99, 120, 3000, 32767])
VARIABLES = {  # dtype and attributes
    "single": ("i2", {"scale_factor": F32(0.01), "add_offset": F32(273.15), "_FillValue": -1}),
    "double": ("i2", {"scale_factor": 0.01, "add_offset": 273.15, "missing_value": [1, 99]}),
    "scaled": ("i4", {"scale_factor": F32(0.1)}),
    "shifted": ("f4", {"add_offset": F32(0.1), "valid_min": F32(0)}),
    "unsigned": ("i1", {"_Unsigned": "true"}),
    "unsigned packed": (
        "i2",
        {"_Unsigned": "true", "scale_factor": F32(0.3), "valid_range": np.array([1, -2], "i2")},
    ),
    "marked": ("f8", {"_FillValue": 99, "missing_value": 2.0, "valid_max": 3000.0}),
    "integers": ("i4", {"_FillValue": 99}),
    "wide": ("i8", {"_FillValue": 120}),
    "default fill": ("i2", {}),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("netcdf") / "a.nc"
    with netCDF4.Dataset(path, "w") as file:
        for name, length in {"x": len(STORED), "lat": 3, "time": None, "more": None}.items():
            file.createDimension(name, length)
        for name, (dtype, attributes) in VARIABLES.items():
            made = file.createVariable(name, dtype, "x", fill_value=attributes.get("_FillValue"))
            made[:] = STORED.astype(dtype)
            made.setncatts({k: v for k, v in attributes.items() if k != "_FillValue"})
        file.createVariable("lat", "f8", "x")[:] = STORED  # not that dimension's coordinate
        file.createVariable("unwritten", "f4", "lat")[1] = 5
        file.createVariable("time", "f8", "time")[:2] = [0, 6]
        file.createGroup("g").createVariable("longest", "f4", "time")[:5] = np.arange(5)
        file.createVariable("short", "f4", ("time", "lat"), fill_value=-9)[:3] = np.ones((3, 3))
        file.createVariable("none", "u2", ("time", "lat"))
        file.set_fill_off()
        file.createVariable("inner", "i8", ("lat", "more"))[:, :2] = np.ones((3, 2))
    return path


@TEAMS
def test_values_arrive_as_they_are_meant(path, ranks):
    names = [*VARIABLES, "lat", "unwritten", "time", "g/longest", "short", "none", "inner"]
    jobs = [Job(path, name, dtype) for name in names for dtype in (None, "float64")]
    with netCDF4.Dataset(path) as file:
        for job, outcome in zip(jobs, import_all(jobs, ranks)):
            print(job)
            outcome.assert_equals(as_netcdf4_reads(file[job.dataset], job.dtype))


def test_a_dimension_is_no_variable_and_packed_numbers_are_no_integers(path):
    bare, packed = import_all([Job(path, "x"), Job(path, "single", "int16")])
    bare.assert_refused(Status.NOT_FOUND, "dimension")
    packed.assert_refused(Status.MISMATCH, "scale_factor", "float32", "as_stored")


def with_attributes(path, values, **attributes):
    with h5py.File(write(path, u=values), "a") as file:
        file["u"].attrs.update(attributes)
    return path


PACKED = {"scale_factor": F32(0.1), "add_offset": F32(273)}
UNSIGNED = {"_Unsigned": "true"}
CASTS = [  # dtype, stored numbers, attributes, and those that are ignored
    ("i2", [0, 50, 100, 101], PACKED | {"valid_range": F32([0, 100])}, []),
    ("i2", [0, 50], PACKED | {"valid_range": F32([273.5, 280]), "valid_min": 1}, ["valid_range"]),
    ("u1", [1, 255], {"scale_factor": F32(0.5)}, []),
    ("u1", [1, 255], {}, []),
    ("i1", [1, -127], {}, []),
    ("u1", [1, 255], {"_FillValue": False}, []),
    ("i2", [1, -32767], {"_FillValue": False}, []),
    ("f4", [0, 0.1, 0.2], {"valid_max": 0.1}, ["valid_max"]),
    ("f4", [0, 0.5, 0.6], {"valid_max": 0.5}, []),
    ("f4", [1, -99.9], {"missing_value": -99.9}, ["missing_value"]),
    ("f4", [1, 2, -99.9], {"missing_value": [2, -99.9]}, ["missing_value"]),
    ("f4", [1, 2, np.nan], {"missing_value": [2, np.nan]}, []),
    ("f4", [1, 2, 3], {"valid_range": F32([2, 2, 2]), "valid_max": 2}, ["valid_range"]),
    ("f4", [1, 2], {"valid_max": "one"}, ["valid_max"]),
    ("i1", [1, -1], UNSIGNED | {"missing_value": np.int16(-1)}, []),
    ("i1", [1, -1], UNSIGNED | {"missing_value": np.int16(255)}, ["missing_value"]),
    ("i1", [1, -2, -1], UNSIGNED | {"valid_range": np.int16([0, 254])}, ["valid_range"]),
    ("i1", [1, -2, -1, -127], UNSIGNED | {"valid_max": np.int16(-2)}, []),
    ("u8", [1, 2**62 + 1], {"missing_value": np.int64(2**62 + 1)}, []),
    ("u4", [1, 2**32 - 2], {"missing_value": np.int32(-2)}, ["missing_value"]),
]


@TEAMS
@pytest.mark.filterwarnings("ignore")
def test_attributes_of_another_dtype_than_the_dataset(tmp_path, ranks):
    path, said = tmp_path / "a.nc", []
    with netCDF4.Dataset(path, "w") as file:
        for i, (dtype, stored, attributes, _) in enumerate(CASTS):
            axis = file.createDimension(f"x{i}", len(stored)).name
            fill = attributes.get("_FillValue")
            made = file.createVariable(f"v{i}", dtype, axis, fill_value=fill)
            made[:] = np.array(stored, dtype)
            made.setncatts({k: v for k, v in attributes.items() if k != "_FillValue"})
    jobs = [Job(path, f"v{i}", dtype) for i in range(len(CASTS)) for dtype in (None, "float64")]
    with netCDF4.Dataset(path) as file:
        for job, outcome in zip(jobs, import_all(jobs, ranks, said)):
            print(job)
            outcome.assert_equals(as_netcdf4_reads(file[job.dataset], job.dtype))
    assert [line.split(", since")[0] for line in said] == [
        f"stowage: warning: attribute {key} of {path}:v{i} is ignored"
        for i, (*_, ignored) in enumerate(CASTS)
        for key in ignored
    ]


def test_a_fill_value_that_the_dtype_cannot_hold_marks_nothing(tmp_path):
    path, said = with_attributes(tmp_path / "a.h5", np.int16([-32767, 7]), _FillValue=1e20), []
    import_one(path, "u", "float64", warnings=said).assert_equals([-32767.0, 7.0])
    assert "_FillValue" in said[0]


@pytest.mark.parametrize(
    "attributes", [{"scale_factor": "0.1"}, {"add_offset": [1, 2]}, {"missing_value": "none"}]
)
def test_an_attribute_that_cannot_be_applied_is_refused(tmp_path, attributes):
    path = with_attributes(tmp_path / "a.h5", np.int16([1]), **attributes)
    import_one(path, "u").assert_refused(Status.UNSUPPORTED, *attributes, "as_stored")
