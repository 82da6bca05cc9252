"""Reductions, against math.fsum, exact fractions and NumPy. reducer.c runs the library."""

import math
import os
import subprocess
import sys
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest

FIRST_SEED = int(os.environ.get("STOW_TEST_SEED") or 0)
CASES = int(os.environ.get("STOW_TEST_CASES") or 120)
DTYPES = [  # in the order of stow_dtype
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
]
HUGE, TINY, INF, NAN = sys.float_info.max, 5e-324, math.inf, math.nan
HARD_SUMS = [
    [],
    [-0.0, -0.0],
    [0.0, -0.0, 0.0],
    [-0.0, 0.0, -0.0],
    [1e100, 1.0, -1e100],
    [1.0, 2.0**-53],  # ties, and the least that breaks them
    [1.0 + 2.0**-52, 2.0**-53],
    [1.0, 2.0**-53, TINY],
    [-1.0 - 2.0**-52, -(2.0**-53), TINY],
    [2.0 - 2.0**-52, 2.0**-53],
    [sys.float_info.min, -TINY],
    [TINY] * 9,
    [HUGE, HUGE, -HUGE],
    [HUGE, HUGE, -HUGE, -HUGE, TINY],
    [HUGE, 2.0**970],  # the tie between the largest number and overflow
    [HUGE, 2.0**970, -TINY],
    [-HUGE] * 3000,
    [INF, 1.0],
    [HUGE, HUGE, -INF],
    [INF, 1.0, -INF],
    [1.0, -INF, NAN, 2.0, -NAN],
    [2.0 - 2.0**-52] * 5000,
    *([size, -size, size, size] for size in (1e200, 1e154, 1e-160, 1e-162, 1e-200, HUGE / 2)),
    [2.0**512, 2.0**512 - 2.0**459, 2.0**511, 1.0, 1e-300],  # on both sides of a square's overflow
    [2.0**-400, 1e-200],
    [2.0**-400 - 2.0**-453, 1e-200],
    [1e-200] * 3000 + [1e-100],
    [1e-200] * 3000 + [1e200],
]


@dataclass
class Case:
    label: str
    dtype: str
    a: np.ndarray  # bfloat16 is held as float32
    b: np.ndarray

    def encode(self):
        header = [DTYPES.index(self.dtype) + 1, self.a.ndim, *self.a.shape, *[0] * 8][:10]
        arrays = [self.a, self.b]
        if self.dtype == "bfloat16":
            arrays = [(array.view(np.uint32) >> 16).astype(np.uint16) for array in arrays]
        return b"".join(array.tobytes() for array in [np.array(header, np.int64), *arrays])


def exact_sum(*arrays):
    terms = [term for array in arrays for term in array.tolist()]
    if specials := [term for term in terms if not math.isfinite(term)]:
        return sum(specials)
    if all(isinstance(term, int) for term in terms):
        return float(sum(terms))
    try:
        return math.fsum(terms) + 0.0
    except OverflowError:
        total = sum(map(Fraction, terms))
    try:
        return float(total)
    except OverflowError:
        return INF if total > 0 else -INF


def magnitude(x, y):
    """Rounded to 53 bits, and then to a subnormal number if it is one. Libraries' hypot() vary."""
    if not (math.isfinite(x) and math.isfinite(y)) or x == 0 or y == 0:
        return math.hypot(x, y)
    exponent = math.frexp(max(abs(x), abs(y)))[1]
    square = (Fraction(x) ** 2 + Fraction(y) ** 2) * Fraction(4) ** (100 - exponent)
    root = math.isqrt(int(square))
    return float(np.ldexp(float(2 * root + (root * root != square)), exponent - 101))


def norm_2(*parts):
    """Squares that would overflow or vanish are scaled by a power of two first."""
    x = np.concatenate(parts)
    total = exact_sum(x * x)
    if total < 2.0**-800:
        return math.sqrt(exact_sum((x * 2.0**600) ** 2)) / 2.0**600
    if total != INF:
        return math.sqrt(total)
    is_huge = np.isinf(x * x)
    rest = float(sum(map(Fraction, (x[~is_huge] ** 2).tolist())) / 2**1200)
    return math.sqrt(exact_sum((x[is_huge] / 2.0**600) ** 2) + rest) * 2.0**600


def expected_of_integers(a, b):
    a, b = a.tolist(), b.tolist()
    totals = {"sum": sum(a), "dot": sum(x * y for x, y in zip(a, b))}
    return {
        "dot_re": float(totals["dot"]),
        "norm_2": math.sqrt(float(sum(x * x for x in a))),
    } | {f"{name}_word{i}": (n >> 64 * i) % 2**64 for name, n in totals.items() for i in range(3)}


def expected_extremes(a):
    answers = {}
    for name, position in [("min", int(a.argmin())), ("max", int(a.argmax()))]:
        answers |= {name: float(a[position]), f"arg{name}": position}
        if a.dtype.kind != "f":
            answers[f"exact_{name}"] = int(a[position])
    return answers


def expected_answers(case):
    a, b = case.a.ravel(), case.b.ravel()
    a_re, a_im, b_re, b_im = (part.astype(np.float64) for part in (a.real, a.imag, b.real, b.imag))
    is_complex, is_integer = a.dtype.kind == "c", a.dtype.kind in "iu"
    magnitudes = np.array([*map(magnitude, a_re, a_im)]) if is_complex else np.abs(a_re)
    answers = {
        "sum_re": exact_sum(a if is_integer else a_re),
        "sum_im": exact_sum(a_im),
        "dot_re": exact_sum(a_re * b_re, a_im * b_im),
        "dot_im": exact_sum(a_re * b_im, -(a_im * b_re)) if is_complex else 0.0,
        "norm_2": norm_2(a_re, a_im),
        "norm_1": exact_sum(np.abs(a.astype(object)) if is_integer else magnitudes),
        "norm_max": float(magnitudes.max(initial=0)),
    }
    if a.dtype.kind in "biu":
        answers |= expected_of_integers(a, b)
    if np.isfinite(a_re).all() and np.isfinite(a_im).all():
        assert math.isclose(
            answers["norm_2"], math.hypot(*a_re, *a_im), rel_tol=5e-16, abs_tol=TINY
        )
    if not is_complex:
        answers |= {"sum": answers["sum_re"], "dot": answers["dot_re"]}
        answers |= expected_extremes(a) if a.size else {}
    return answers


def random_reals(rng, count, dtype):
    """Within a random range of exponents, and often cancelling all but a little."""
    limits = np.finfo(dtype)
    lowest, highest = limits.minexp - limits.nmant, limits.maxexp
    top = rng.choice([highest, highest - 3, limits.minexp + 3, 2, rng.integers(lowest, highest)])
    spread = rng.choice([0, 5, 60, 150, 400, 2100])
    exponents = rng.integers(max(top - spread, lowest), top + 1, count)
    values = np.ldexp(rng.uniform(-0.999, 0.999, count), exponents).astype(dtype)
    style = rng.integers(8)
    if style < 3:
        half = max(count - 2, 0) // 2
        values[half : 2 * half] = -values[:half]
        values[2 * half :] = np.ldexp(values[2 * half :], -int(spread))
    elif style == 3:
        values = np.abs(values)
    elif style == 4:
        values = rng.choice(np.array([0.0, -0.0, rng.choice([-1.5, 1.5])], dtype), count)
    elif style == 5:
        values[:2] = rng.choice([INF, -INF, NAN], 2)[:count]
    return rng.permutation(values)


def random_integers(rng, count, dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    if rng.integers(2):
        return rng.choice(np.array([least, least + 1, 0, 1, most - 1, most], dtype), count)
    return rng.integers(least, most, count, dtype, endpoint=True)


def random_values(rng, count, dtype):
    if dtype == "bool":
        return rng.random(count) < rng.random()
    if "int" in dtype:
        return random_integers(rng, count, dtype)
    if dtype == "bfloat16":
        bits = random_reals(rng, count, "float32").view(np.uint32)
        return (bits & np.uint32(0xFFFF0000)).view(np.float32)
    if "complex" in dtype:
        return random_reals(rng, 2 * count, np.finfo(dtype).dtype).view(dtype)
    return random_reals(rng, count, dtype)


def random_case(seed):
    rng = np.random.default_rng(seed)
    dtype = "float64" if seed % 4 == 0 else DTYPES[seed % len(DTYPES)]
    ndim = int(rng.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 5, 8]))
    longest = round(rng.choice([10, 300, 8000]) ** (1 / max(ndim, 1)))
    shape = rng.integers(1, longest, ndim, endpoint=True).tolist()
    a, b = (random_values(rng, math.prod(shape), dtype).reshape(shape) for _ in range(2))
    return Case(f"{dtype} {shape}, STOW_TEST_SEED={seed}", dtype, a, b)


def hard_cases():
    """Each list alone, and spread among zeros so that it takes the vectorised path."""
    for terms in HARD_SUMS:
        alone = np.array(terms, np.float64)
        spread = np.zeros((len(terms), 40 if len(terms) < 100 else 2))
        spread[:, 0] = terms
        for a in (alone, spread):
            yield Case(f"{terms[:5]} in {a.shape}", "float64", a, np.ones_like(a))


def drifting_case(seed):
    """The size changes along the array, and a few terms stand out. All cancel but one."""
    rng = np.random.default_rng(seed)
    steps = rng.choice([0, 0, 0, 1, 2, 3, 4, -3, -47, -50, 50], 12)
    exponents = np.clip(rng.choice([-1060, 0, 1010]) + steps.cumsum(), -1074, 1023).repeat(1500)
    values = np.ldexp(rng.uniform(-0.999, 0.999, exponents.size), exponents)
    places = rng.integers(values.size, size=4)
    edges = rng.choice([4, -4, 8, -8, 8 - 2.0**-50, -8 - 2.0**-49, 2.0**-110], 4)
    values[places] = np.nan_to_num(np.ldexp(edges, exponents[places]))
    last = [TINY, TINY, TINY, INF, NAN][seed % 5]
    a = np.concatenate([values, [last], rng.permutation(-values)])
    return Case(f"drifting, STOW_TEST_SEED={seed}", "float64", a, np.ones_like(a))


@pytest.fixture(scope="module")
def cases_with_answers():
    with np.errstate(all="ignore"):
        cases = [*hard_cases(), *map(random_case, range(FIRST_SEED, FIRST_SEED + CASES))]
        cases += map(drifting_case, range(FIRST_SEED, FIRST_SEED + CASES // 8))
        return [(case, expected_answers(case)) for case in cases]


def parse(text):
    return int(text) if text.lstrip("-").isdigit() else float.fromhex(text)


def check_reductions(cases_with_answers, tmp_path, ranks, hosts, program, *words, isa="auto"):
    cases, results = tmp_path / "cases", tmp_path / "results"
    cases.write_bytes(b"".join(case.encode() for case, _ in cases_with_answers))
    launch = [os.environ["STOW_TEST_LAUNCH"], str(ranks), str(hosts)]
    driver = ["env", f"STOW_ISA={isa}", program, cases, results, *words]
    run = subprocess.run(launch + driver, capture_output=True, text=True, timeout=200, check=False)
    if run.returncode == 77:
        pytest.skip(run.stdout)
    assert run.returncode == 0, run.stdout + run.stderr
    lines = results.read_text().splitlines()
    assert len(lines) == len(cases_with_answers)
    for (case, expected), line in zip(cases_with_answers, lines):
        # repr() tells the zeros apart, and makes NaN equal to itself.
        got = {name: repr(parse(text)) for name, text in (word.split("=") for word in line.split())}
        assert got == {name: repr(value) for name, value in expected.items()}, case.label


@pytest.mark.parametrize(
    ("ranks", "hosts", "isa"),
    [(7, 1, "auto"), (2, 1, "portable"), (1, 1, "avx2"), (1, 1, "auto"), (4, 3, "auto")],
)
def test_reductions_are_correctly_rounded(cases_with_answers, tmp_path, ranks, hosts, isa):
    driver = os.environ["STOW_TEST_DRIVER"]
    check_reductions(cases_with_answers, tmp_path, ranks, hosts, driver, isa=isa)
