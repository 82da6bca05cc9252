"""stowage diff"""

import numpy as np
import pytest
from command import FAILURE, as_json, by_name, complaint, lines, stowage
from shelves import DTYPES, Array, bfloat16, commit, damage_array, noise

NAN, INF = np.nan, np.inf


def compare(pairs, *flags, status=FAILURE):
    for side, shelf in enumerate("ab"):
        commit(shelf, {name: pair[side] for name, pair in pairs.items() if pair[side] is not None})
    return again(*flags, status=status)


def again(*flags, status=FAILURE):
    report = as_json("diff", "a", "b", *flags, status=status)
    assert report["equal"] == (status == 0)
    return by_name(report["arrays"])


def statuses(found):
    return {name: entry["status"] for name, entry in found.items()}


def test_every_dtype_against_python():
    pairs = {dtype.name: (noise(dtype, (5, 7), 1), noise(dtype, (5, 7), 2)) for dtype in DTYPES}
    for a, b in pairs.values():
        b[::2] = a[::2]
    for name, entry in compare(pairs).items():
        a, b = (values.astype(object) for values in pairs[name])  # exact integers
        gaps = abs(a - b)
        index = np.unravel_index(gaps.argmax(), gaps.shape)
        largest = entry["largest"]
        assert (entry["differing"], largest["index"]) == ((a != b).sum(), list(index)), name
        if name.startswith("complex"):
            assert largest["difference"] == pytest.approx(gaps[index], rel=1e-15)
            assert complex(**largest["b"]) == b[index]
        else:
            assert [largest[key] for key in ("difference", "a", "b")] == [
                values[index] for values in (gaps, a, b)
            ]
    assert set(statuses(by_name(as_json("diff", "a", "a@1")["arrays"])).values()) == {"identical"}


@pytest.mark.parametrize("order", "CF")
def test_the_largest_difference_is_found_in_any_slab(order):
    a = noise("i4", (3, 1100, 1000)) // 2
    b = a.copy()
    for index, change in ((0, 0, 0), 3), ((1, 1099, 500), -7), ((2, 1099, 999), 7), ((2, 9, 9), 1):
        b[index] += change
    entry = compare({"u": (Array(a, order), Array(b, order))})["u"]
    assert (entry["differing"], entry["largest"]["index"]) == (4, [1, 1099, 500])
    assert lines("diff", "a", "b", "--atol", 2, status=FAILURE) == [
        "u: differs in 3 of 3300000 elements; largest difference 7 at (1, 1099, 500): "
        f"{a[1, 1099, 500]} against {b[1, 1099, 500]}",
        "differences in 1 of 1 array",
    ]


def test_special_values():
    cases = {  # a, b, the largest difference, and whether a wide tolerance excuses it
        "zeros": ([0.0], [-0.0], 0, True),
        "nans": ([NAN], [-NAN], 0, True),
        "nan": ([1, NAN, 9, INF], [9, 1, 1, 1.0], "NaN", False),
        "inf": ([1.0], [INF], "Infinity", False),
        "infs": ([INF], [-INF], "Infinity", False),
        "overflow": ([1.7e308], [-1.7e308], "Infinity", False),
        "tiny": ([5e-324], [0.0], 5e-324, True),
        "beyond 2^53": ([2**62], [2**62 + 1], 1, True),
        "widest": ([-(2**63)], [2**63 - 1], 2**64 - 1, False),
        "complex": ([complex(INF, 1)], [complex(INF, 3)], 2, True),
    }
    found = compare({name: (np.array(a), np.array(b)) for name, (a, b, *_) in cases.items()})
    assert {name: (e["status"], e["largest"]["difference"]) for name, e in found.items()} == {
        name: ("different", case[2]) for name, case in cases.items()
    }
    assert found["nan"]["largest"]["index"] == [1]
    assert statuses(again("--atol", 10, "--rtol", 0.5)) == {
        name: "within_tolerance" if case[3] else "different" for name, case in cases.items()
    }
    assert statuses(again("zeros", "nans", "--atol", 0, status=0)).keys() == {"zeros", "nans"}
    again("beyond 2^53", "--atol", 0.5)


def test_tolerances_are_numpys():
    b = noise("f8", 2000)
    a = b + np.random.default_rng(1).normal(size=b.shape) * 0.01
    largest = compare({"u": (a, b)})["u"]["largest"]["difference"]
    for atol, rtol in (0.01, 0), (0, 1e-4), (0.005, 1e-4):
        expected = (~np.isclose(a, b, rtol, atol)).sum()
        assert again("--atol", atol, "--rtol", rtol)["u"]["differing"] == expected
    assert lines("diff", "a", "b", "--tolerance", repr(largest))[0].startswith(
        f"u: within the tolerance; largest difference {largest!r} at ({abs(a - b).argmax()})"
    )


def test_names_shapes_orders_and_odd_dtypes():
    u, records = noise("f4", (3, 5)), np.zeros(4, "V20")
    changed = records.copy()
    changed[2:] = b"x"
    pairs = {
        "a only": (u, None),
        "b only": (None, u),
        "brain": (bfloat16(np.float32([1, 2])), bfloat16(np.float32([1, -0.5]))),
        "dtype": (u, u.view("i4")),
        "empty": (u[:0], u[:0]),
        "itemsize": (records, np.zeros(4, "V10")),
        "records": (records, changed),
        "shape": (u, u.reshape(5, 3)),
        "turned": (Array(u.T, "F"), u),
        "unturned": (Array(u, "F"), u),
        "value": (np.int8(1), np.int8(3)),
    }
    found = compare(pairs)
    assert found["records"]["largest"] == {"difference": None, "index": [2], "a": None, "b": None}
    assert (found["a only"]["b"], found["shape"]["b"]["shape"]) == (None, [5, 3])
    assert list(statuses(found).values())[:4] == ["only_in_a", "only_in_b", "different", "mismatch"]
    assert lines("diff", "a", "b", "--atol", 1, status=FAILURE) == [
        "a only: only in a@1",
        "b only: only in b@1",
        "brain: differs in 1 of 2 elements; largest difference 2.5 at (1): 2 against -0.5",
        "dtype: float32 (3, 5) against int32 (3, 5)",
        "empty: identical",
        "itemsize: opaque[20] (4) against opaque[10] (4)",
        "records: differs in 2 of 4 elements; the first at (2)",
        "shape: float32 (3, 5) against float32 (5, 3)",
        "turned: identical",
        "unturned: float32 (3, 5) column-major against float32 (3, 5)",
        "value: differs in 1 of 1 element; largest difference 2 at (): 1 against 3",
        "differences in 9 of 11 arrays",
    ]
    stowage("diff", "a", "b", "turned", "/empty")
    stowage("diff", "a", "b", "b only", status=FAILURE)
    assert "neither" in complaint("diff", "a", "b", "turned", "absent")


def test_equal_damage_is_not_equality():
    commit("a", {"u": np.ones(9), "v": np.ones(9)})
    damage_array("a", 1, "u", 0)
    report = as_json("diff", "a", "a", status=FAILURE)
    assert (report["equal"], list(by_name(report["arrays"]))) == (False, ["v"])
    assert "00000001.h5" in report["error"]


def test_attributes_kinds_and_geometry():
    u = np.ones((2, 3))
    same = {"units": "K", "nan": np.array([NAN])}
    pairs = {
        "same": (Array(u, attrs=same), Array(u, attrs=same)),
        "changed": (
            Array(u, attrs={"a": "x", "n": np.int8([1]), "s": np.array([1.0]), "units": "K"}),
            Array(u, attrs={"n": np.uint8([1]), "s": np.array([1.5]), "units": "F", "z": "x"}),
        ),
        "kind": (Array(u, kind="heat"), Array(u)),
        "moved": (Array(u, geometry=([0, 0], [1, 2], -1)), Array(u, geometry=([0, 1], [1, 1], -1))),
        "turned": (
            Array(u, geometry=([5, 0], [2, 1], 1)),
            Array(u.T, order="F", geometry=([0, 5], [1, 2], 0)),
        ),
    }
    found = compare(pairs)
    assert {name: (entry["status"], entry["attributes"]) for name, entry in found.items()} == {
        "same": ("identical", []),
        "changed": ("different", ["a", "n", "s", "units", "z"]),
        "kind": ("different", ["stowage_kind"]),
        "moved": ("different", ["stowage_origin", "stowage_spacing"]),
        "turned": ("identical", []),
    }
    assert lines("diff", "a", "b", "changed", "--atol", "0.5", status=FAILURE)[:2] == [
        "changed: identical cells",
        "changed: differs in the attributes a, n, units, z",
    ]
    assert set(statuses(again("--ignore-attributes", status=0)).values()) == {"identical"}
