"""stowage show"""

import os
import re

import numpy as np
import pytest
from command import FAILURE, USAGE, as_json, complaint, lines, on_a_terminal, stowage
from pictures import CHARACTERS, assert_shows, means, read_half_blocks, read_png
from programs import SEED
from shelves import DTYPES, Array, bfloat16, commit, damage_array, noise


def pick(values, text):
    return eval(f"values[{text}]", {"values": values})


def assert_statistics(report, values):
    assert (report["slice_shape"], report["count"]) == (list(values.shape), values.size)
    levels = abs(values.astype(complex)) if values.dtype.kind == "c" else values
    finite = levels[np.isfinite(levels)]
    assert (report["nan"], report["infinite"]) == (np.isnan(levels).sum(), np.isinf(levels).sum())
    found = [report[key] for key in ("min", "max", "mean", "std")]
    if finite.size == 0:
        assert found == [None] * 4
        return
    wide = finite.astype(np.longdouble)
    expected = [wide.min(), wide.max(), wide.mean(), wide.std()]
    assert found == pytest.approx([float(number) for number in expected], rel=1e-12, abs=0)
    if values.dtype.kind != "c":
        assert found[:2] == [finite.min().item(), finite.max().item()]


def test_statistics_of_every_dtype():
    arrays = {dtype.name: noise(dtype, (40, 70)) for dtype in DTYPES} | {
        "every half": np.arange(2**15 + 5000, dtype="u2").view("f2"),
        "huge": np.array([1.7e308, 1.6e308, -1e308, np.inf, -np.inf, np.nan]),
        "far from zero": 1e9 + np.arange(5000) % 7,
        "no number": np.full((2, 2), np.nan),
        "empty": np.ones((3, 0)),
    }
    commit("s", arrays | {"brain": bfloat16(np.float32([-1.5, 2**100, np.inf]))})
    for name, values in (arrays | {"brain": np.float32([-1.5, 2**100, np.inf])}).items():
        print(name)
        assert_statistics(as_json("show", "s", name), values)
    assert lines("show", "s", "no number")[1:] == [
        *("count 4, NaN 4, infinite 0", "no number[:,:], axis 0 down, axis 1 across:"),
        *("!!!!", "!!!!", "! NaN or infinite"),
    ]


def random_subscript(rng, shape):
    def bound(extent):
        return rng.choice(["", str(rng.integers(-extent - 2, extent + 2))])

    parts = [
        str(rng.integers(-n, n))
        if rng.random() < 0.3
        else f"{bound(n)}:{bound(n)}" + rng.choice(["", ":", ":2", ":-1", ":-3", ":1000"])
        for n in shape
    ]
    first, last = sorted(rng.integers(0, len(shape) + 1, 2))
    return ", ".join(parts if rng.random() < 0.5 else [*parts[:first], "...", *parts[last:]])


@pytest.mark.parametrize("order", "CF")
def test_slices_are_numpys(order):
    values, rng = noise("i4", (5, 9, 8)), np.random.default_rng([SEED, ord(order)])
    commit("s", {"u": Array(values, order)})
    fixed = ["2", "-1,", "1,2,3", "::-1,-99999999999999999999:"]
    for text in fixed + [random_subscript(rng, values.shape) for _ in range(25)]:
        print(text)
        report = as_json("show", "s", "u", "--slice", text)
        assert_statistics(report, np.asarray(pick(values, text)))
        assert np.array_equal(pick(values, report["slice"]), pick(values, text))
    for text, cause in ("5", "axis 0"), (":,:,-9", "axis 2"), ("0,0,0,0", "4 subscripts"):
        assert cause in complaint("show", "s", "u", "--slice", text, status=USAGE)


@pytest.mark.parametrize("order", "CF")
def test_slices_and_pictures_that_span_slabs(order):
    values = noise("f8", (130, 100, 110))
    commit("s", {"u": Array(values, order)})
    for text in ":,7,:", "::-3,-1,5::2", "::129,::-1,::-109", "...":
        report = as_json("show", "s", "u", "--slice", text, "--png", "u.png")
        assert_statistics(report, pick(values, text))
        assert_shows(read_png("u.png"), pick(values, report["png"]["slice"]))
    assert report["png"]["slice"] == {"C": "65,:,:", "F": ":,:,55"}[order]


def test_which_plane_is_drawn():
    u = noise("f4", (4, 5, 6, 3))
    u[2, 2, 1, :2] = np.nan, np.inf
    cases = {
        "deep": (u, "2,2,:,:"),
        "vectors": (Array(u, geometry=([0] * 4, [1] * 4, 3)), "2,:,:,0"),
        "thin": (u[:, :, :1, :1], ":,:,0,0"),
        "line": (u[0, 0, :, 0], ":"),
        "column": (u[0, 0, :, :1], ":,:"),
        "complex": (noise("c8", (3, 4)), ":,:"),
        "bool": (noise("?", (3, 4)), ":,:"),
    }
    commit("s", {name: array for name, (array, _) in cases.items()})
    for name, (array, text) in cases.items():
        plane = pick(getattr(array, "values", array), text)
        assert lines("show", "s", name, "--png", "p.png")[-1].startswith(
            f"wrote p.png: {name}[{text}], axis"
        )
        assert_shows(read_png("p.png"), abs(plane) if name == "complex" else plane)


def test_a_disk_that_fills_in_the_middle_of_a_picture_is_one_error():
    commit("s", {"u": noise("u1", (300, 300))})
    said = stowage("show", "s", "u", "--png", "/dev/full", status=FAILURE).stderr
    assert said == "stowage: cannot write /dev/full: No space left on device\n"


@pytest.mark.parametrize(
    ("shape", "order", "reduction"), [((2051, 2100), "F", [2, 2]), ((3, 40000), "C", [1, 3])]
)
def test_a_huge_picture_is_reduced(shape, order, reduction):
    values = noise("u1", shape)
    commit("s", {"u": Array(values, order)})
    png = as_json("show", "s", "u", "--png", "u.png")["png"]
    expected = means(values, *reduction)
    assert (png["cells_per_pixel"], png["pixels"]) == (reduction, list(expected.shape))
    assert (png["low"], png["high"]) == pytest.approx((expected.min(), expected.max()))
    assert_shows(read_png("u.png"), expected)


def test_plain_characters_when_piped():
    commit("s", {"u": np.array([[0, 1, 2, 3, 4], [5, 6, 7, 8, np.nan]])})
    assert lines("show", "s", "u") == [
        "u: float64 (2, 5), generation 1",
        "count 10, NaN 1, infinite 0",
        "min 0, max 8",
        f"mean 4, std {np.arange(9).std():.10g}",
        "u[:,:], axis 0 down, axis 1 across:",
        "..::--==++",
        "**##%%@@!!",
        "0 ..::--==++**##%%@@ 8   ! NaN or infinite",
    ]


def test_a_constant_field_is_one_colour_when_reduced():
    commit("s", {"u": np.full((301, 299), 0.1)})
    assert set("".join(lines("show", "s", "u")[5:-1])) == {CHARACTERS[len(CHARACTERS) // 2]}


def test_colours_on_a_terminal():
    values = noise("f8", (155, 390))
    commit("s", {"u": values, "small": values[:3, :2]})

    def shown(name="u", **variables):
        return on_a_terminal("show", "s", name, stream="stdout", size=(24, 80), **variables)

    true_colour = shown(COLORTERM="truecolor")
    assert "means of 5 x 5 cells" in true_colour
    assert_shows(read_half_blocks(true_colour), means(values, 5, 5))
    zoomed = read_half_blocks(shown("small", COLORTERM="24bit"))
    assert_shows(zoomed, np.kron(values[:3, :2], np.ones((8, 8))))
    cube = np.array([0, 95, 135, 175, 215, 255])
    codes = np.array(re.findall(r"\x1b\[38;5;(\d+)m", shown()), int) - 16
    exact = read_half_blocks(true_colour)[::2].reshape(-1, 3, 1)
    error = abs(cube[np.stack(np.unravel_index(codes, (6, 6, 6)), -1)] - exact[..., 0])
    assert np.array_equal(error, abs(cube - exact).min(-1))
    for plain in shown(NO_COLOR="1"), shown(TERM="dumb"):
        assert "\x1b" not in plain
        assert max(map(len, plain.splitlines())) <= 80
        assert len(plain.splitlines()) <= 24


def test_values_and_what_cannot_be_drawn():
    arrays = {"big": np.uint64(2**64 - 1), "z": np.complex64(1.5 - 2j), "empty": np.ones((0, 2))}
    commit("s", arrays | {"records": np.zeros(3, "V40"), "u": np.ones(4)})
    assert lines("show", "s", "big") == ["big: uint64 (), generation 1", f"value {2**64 - 1}"]
    assert lines("show", "s", "z")[1] == "value 1.5-2j"
    assert lines("show", "s", "empty")[1:] == ["count 0, NaN 0, infinite 0"]
    assert lines("show", "s", "records")[1:] == ["count 3; opaque records have no statistics"]
    assert "no cells" in complaint("show", "s", "empty", "--png", "p.png")
    assert "opaque" in complaint("show", "s", "records", "--png", "p.png")
    assert "no such name" in complaint("show", "s", "absent")
    assert "No such file" in complaint("show", "s", "u", "--png", "absent/p.png")
    assert "No space" in complaint("show", "s", "u", "--png", "/dev/full")
    damage_array("s", 1, "u", 0)
    assert "00000001.h5" in complaint("show", "s", "u", "--png", "p.png")
    assert os.listdir() == ["s"]


def test_missing_cells_are_left_out():
    values = np.float32([[1, 1e20, 3], [-9, 5, -8]])
    attrs = {"_FillValue": np.array([1e20]), "missing_value": np.int16([-9, -8])}
    commit("s", {"u": Array(values, attrs=attrs), "v": np.where(abs(values) > 5, np.nan, values)})
    report = as_json("show", "s", "u")
    assert [report[key] for key in ("missing", "nan", "min", "max", "mean")] == [3, 0, 1, 5, 3]
    shown = lines("show", "s", "u")
    assert shown[1] == "count 6, NaN 0, infinite 0, missing 3"
    assert shown[5:] == lines("show", "s", "v")[5:] and "!" in shown[5]
    assert lines("show", "s", "u", "--slice", "1,0")[1] == "value -9 (missing)"
