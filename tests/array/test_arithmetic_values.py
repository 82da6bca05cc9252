"""Arithmetic and conversion of awkward values, against NumPy and exact fractions. calculator.c
runs the library."""

import math
import os
import struct
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest
from programs import SEED, run

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS, COMPLEX = ["float16", "bfloat16", "float32", "float64"], ["complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *FLOATS, *COMPLEX]  # in the order of stow_dtype
CONVERT, SCALE, AXPBY = range(3)
OK, ERR_ARGUMENT, ERR_MISMATCH = 0, 1, 2
INF, NAN = math.inf, math.nan
FORMATS = [(11, -24, 15), (8, -133, 127), (24, -149, 127), (53, -1074, 1023)]  # digits, exponents


@dataclass
class Case:
    call: int
    x_dtype: str
    y_dtype: str
    x: np.ndarray  # bfloat16 is held as float32
    y: np.ndarray
    expected: np.ndarray
    status: int = OK
    alpha: complex = 0
    beta: complex = 0

    def encode(self):
        dtypes = (DTYPES.index(dtype) + 1 for dtype in (self.x_dtype, self.y_dtype))
        factors = (self.alpha.real, self.alpha.imag, self.beta.real, self.beta.imag)
        header = struct.pack("4q4d", self.call, *dtypes, self.x.size, *factors)
        return header + to_bytes(self.x, self.x_dtype) + to_bytes(self.y, self.y_dtype)


def to_bytes(values, dtype):
    return (values.view("u2")[1::2] if dtype == "bfloat16" else values).tobytes()


def from_bytes(data, dtype):
    if dtype == "bfloat16":
        return (np.frombuffer(data, "u2").astype("u4") << 16).view("f4")
    return np.frombuffer(data, dtype)


def nearest_bfloat(number):
    if number == 0 or not math.isfinite(number):
        return number
    step = Fraction(2) ** max(math.frexp(number)[1] - 8, -133)
    return math.copysign(min(round(abs(Fraction(number)) / step) * step, 2**128), number)


def cast(values, dtype):
    if dtype == "bfloat16":
        return np.array([nearest_bfloat(number) for number in values.tolist()], "f4")
    if dtype in INTEGERS:
        return np.array([int(number) for number in values.tolist()], dtype)
    return values.astype(dtype)


def fits(number, dtype):
    limits = np.iinfo(dtype)
    return math.isfinite(number) and limits.min <= int(number) <= limits.max


def awkward_integers():
    """The limits of each dtype, and ties of each format with the least that breaks them."""
    ties = [
        2**top + odd * 2 ** (top - digits)
        for (digits, _, _), top, odd in product(FORMATS, (15, 30, 53, 54, 62, 63), (1, 3))
        if top >= digits
    ]
    centres = [0, 65520, *(2**bits for bits in (7, 8, 15, 16, 31, 32, 53, 63, 64)), *ties]
    return [sign * (centre + near) for centre, near, sign in product(centres, (-1, 0, 1), (1, -1))]


def awkward_reals():
    centres = [0.0, 0.5, 0.999, 1.0, 127.5, 128.5, 255.5, INF, NAN, *awkward_integers()[:66]]
    for digits, least, most in FORMATS:
        ties = [1 + 2.0**-digits, 1 + 3 * 2.0**-digits, 2.0 ** (least - 1), 1.5 * 2.0**least]
        limits = [2.0**least, 2.0 ** (least + digits - 1), (2 - 2.0 ** (1 - digits)) * 2.0**most]
        centres += [*ties, *limits, (2 - 2.0**-digits) * 2.0**most]
    centres = np.array([float(centre) for centre in centres])
    around = np.concatenate([centres, np.nextafter(centres, 0), np.nextafter(centres, INF)])
    return np.concatenate([around, -around])


@cache
def values_of(dtype):
    """The awkward ones, and more random bits than the library converts in one batch."""
    rng = np.random.default_rng([SEED, 0, DTYPES.index(dtype)])
    if dtype == "bool":
        return rng.random(1100) < 0.5
    if dtype in COMPLEX:
        parts = values_of(np.finfo(dtype).dtype.name)
        return np.stack([parts, rng.permutation(parts)], axis=1).ravel().view(dtype)
    if dtype in INTEGERS:
        awkward = np.array([n for n in awkward_integers() if fits(n, dtype)], dtype)
    else:
        awkward = cast(np.concatenate([awkward_reals(), rng.normal(0, 30, 300)]), dtype)
    return np.concatenate(
        [awkward, from_bytes(rng.bytes(len(to_bytes(awkward[:1], dtype)) * 1100), dtype)]
    )


def conversion_cases():
    for source, target in product(DTYPES, DTYPES):
        x = values_of(source)
        y = np.resize(values_of(target), x.size)
        if source in COMPLEX and target not in COMPLEX:
            yield Case(CONVERT, source, target, x, y, y, ERR_MISMATCH)
            continue
        if target in INTEGERS:
            fitting = np.array([fits(number, target) for number in x.tolist()])
            misfits = np.unique(x[~fitting])
            below, above = misfits[misfits < 0], misfits[misfits > 0]
            nearest_and_furthest = [below[:1], below[-2:], above[:2], above[-1:], misfits[-1:]]
            x, y = x[fitting], y[fitting]
            for misfit in np.concatenate(nearest_and_furthest):
                spoilt = np.append(x[1:], misfit)
                yield Case(CONVERT, source, target, spoilt, y, y, ERR_ARGUMENT)
        yield Case(CONVERT, source, target, x, y, cast(x, target))


def times(factor, x, dtype):
    if dtype == "bfloat16":
        return cast(nearest_bfloat(factor) * x.astype("f8"), dtype)
    a = np.array(factor, dtype)
    if dtype not in COMPLEX:
        return a * x
    # Part by part, because NumPy may fuse a complex product's roundings.
    parts = [a.real * x.real, a.real * x.imag]
    if a.imag != 0:
        parts = [parts[0] - a.imag * x.imag, parts[1] + a.imag * x.real]
    return np.stack(parts, axis=1).ravel().view(dtype)


def plus(x, y, dtype):
    return cast(x.astype("f8") + y.astype("f8"), dtype) if dtype == "bfloat16" else x + y


def factors_for(dtype):
    """Those that it takes, and those that it refuses."""
    if dtype in INTEGERS:
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        largest, below = int(np.nextafter(float(most + 1), 0)), least - max(1, -least >> 52)
        return [0, 1, 3, least, largest], [0.5, NAN, INF, most + 1, below, 1 + 1j]
    reals = [0, -0.0, 1, -1, 0.1, 1 + 2.0**-8 + 2.0**-40, 1 + 2.0**-11 + 2.0**-40, 1e-60, INF, NAN]
    return (reals + [1j, 0.1 - 0.3j, 2 + 1e-60j], []) if dtype in COMPLEX else (reals, [1j])


def formula_cases():
    rng = np.random.default_rng([SEED, 1])
    for dtype in DTYPES[1:]:
        x, y = values_of(dtype), rng.permutation(values_of(dtype))
        good, bad = factors_for(dtype)
        of_x, of_y = ([times(factor, values, dtype) for factor in good] for values in (x, y))
        for i, alpha in enumerate(good):
            yield Case(SCALE, dtype, dtype, x, y, of_y[i], OK, alpha)
            for j in (0, i, (i + 3) % len(good)):
                vanishes = not times(good[j], np.ones(1, y.dtype), dtype).any()
                expected = of_x[i] if vanishes else plus(of_x[i], of_y[j], dtype)
                yield Case(AXPBY, dtype, dtype, x, y, expected, OK, alpha, good[j])
        for factor in bad:
            for call, alpha, beta in [(SCALE, factor, 0), (AXPBY, factor, 1), (AXPBY, 1, factor)]:
                yield Case(call, dtype, dtype, x, y, y, ERR_ARGUMENT, alpha, beta)


@pytest.fixture(scope="module", params=[conversion_cases, formula_cases])
def cases(request):
    with np.errstate(all="ignore"):
        return list(request.param())


def differences(got, expected):
    """Tells the zeros apart, but not one NaN from another."""
    if got.dtype.kind == "c":
        return differences(got.real, expected.real) | differences(got.imag, expected.imag)
    if got.dtype.kind != "f":
        return got.view(f"u{got.itemsize}") != expected.view(f"u{got.itemsize}")
    are_equal = (got == expected) & (np.signbit(got) == np.signbit(expected))
    return ~(are_equal | np.isnan(got) & np.isnan(expected))


def calculate(cases, folder, *words, **settings):
    """The status and the elements of each case."""
    (folder / "cases").write_bytes(b"".join(case.encode() for case in cases))
    driver = os.environ["STOW_TEST_DRIVER"]
    run(driver, "cases", "results", *words, cwd=folder, env={**os.environ, **settings})
    with open(folder / "results", "rb") as results:
        return [
            (*struct.unpack("q", results.read(8)), results.read(len(to_bytes(c.y, c.y_dtype))))
            for c in cases
        ]


def label_of(c):
    return f"call {c.call}, {c.x_dtype} to {c.y_dtype}, alpha={c.alpha}, beta={c.beta}"


def assert_right(cases, results):
    for c, (status, data) in zip(cases, results):
        assert status == c.status, f"{label_of(c)}, last={c.x[-1]}"
        got = from_bytes(data, c.y_dtype)
        for i in np.flatnonzero(differences(got, c.expected)):
            pytest.fail(
                f"{label_of(c)}: x={c.x[i]} and y={c.y[i]} give {got[i]}, not {c.expected[i]}"
            )


@pytest.mark.parametrize("isa", ["auto", "portable"])
def test_every_element_has_the_right_bits(cases, tmp_path, isa):
    assert_right(cases, calculate(cases, tmp_path, STOW_ISA=isa))
