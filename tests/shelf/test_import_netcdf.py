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


def test_attributes_of_another_dtype_than_the_dataset(tmp_path):
    path = with_attributes(tmp_path / "a.h5", F32([1e20, 0.1]), missing_value=1e20, valid_max=0.1)
    import_one(path, "u").assert_equals(F32([np.nan, 0.1]))
    with_attributes(path, np.int16([1, 200]), scale_factor=0.5, valid_range=[1.0, 150.0])
    import_one(path, "u").assert_equals([np.nan, 100])
    with_attributes(path, np.int16([-32767, 7]), _FillValue=1e20)
    import_one(path, "u", "float64").assert_equals([-32767.0, 7.0])


@pytest.mark.parametrize(
    "attributes", [{"scale_factor": "0.1"}, {"add_offset": [1, 2]}, {"missing_value": "none"}]
)
def test_an_attribute_that_cannot_be_applied_is_refused(tmp_path, attributes):
    path = with_attributes(tmp_path / "a.h5", np.int16([1]), **attributes)
    import_one(path, "u").assert_refused(Status.UNSUPPORTED, *attributes, "as_stored")
