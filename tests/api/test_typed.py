"""A pointer whose type contradicts the dtype beside it does not compile."""

import os
import subprocess
from pathlib import Path

import pytest
import surface

SUITED = {
    "bool": "BOOL",
    "int8_t": "I8",
    "int16_t": "I16",
    "int": "I32",
    "long long": "I64",
    "int64_t": "I64",
    "uint8_t": "U8 BOOL",
    "uint16_t": "U16 F16 BF16",
    "uint32_t": "U32 I32",
    "size_t": "U64",
    "float": "F32 C64",
    "double": "F64 C128",
    "double _Complex": "C128",
    "long double": "",
}
DTYPES = "BOOL I8 I16 I32 I64 U8 U16 U32 U64 F16 BF16 F32 F64 C64 C128".split()
CALLS = [  # each with a pointer p to int64_t that is right
    "stow_fill(u, STOW_I64, {})",
    "stow_fill_enqueue(u, MY_INDEX, {})",
    "stow_view_fill(&v, sizeof(int) == 2 ? STOW_I32 : STOW_I64, {})",
    "stow_view_wrap({}, STOW_I64, 0, 2, (int64_t[]){{1, 1}}, STOW_ROW_MAJOR, &v)",
    'stow_shelf_value(s, "step", STOW_I64, {})',
    'stow_shelf_set_attr(s, NULL, "key", STOW_I64, 1, {})',
    "stow_get_at(u, p, STOW_I64, {})",
    "stow_put_at(u, (int64_t[]){{1, 2, 3, 4, 5, 6, 7, 8}}, STOW_I64, {})",
    "stow_named_get_at(n, (int64_t[]){{1, 2}}, STOW_I64, {})",
    "stow_named_set_at(n, p, STOW_I64, {})",
    "stow_fetch_add(u, (int64_t[]){{1, 2, 3}}, STOW_I64, {}, NULL)",
    "stow_fetch_add(u, p, STOW_I64, p, {})",
    "stow_compare_swap(u, p, STOW_I64, {}, p, p)",
    "stow_compare_swap(u, p, STOW_I64, p, {}, p)",
    "stow_compare_swap(u, p, STOW_I64, p, p, {})",
]
BEYOND_THE_CHECK = [
    "stow_fill(u, dtype, p)",
    "stow_fill(u, STOW_I32, &dtype)",
    "stow_get_at(u, p, STOW_F64, &max)",
    "stow_fetch_add(u, (const int64_t *)p, STOW_F64, (double *)&max, &max)",
    "stow_fill(u, STOW_F64, &(double){v.ndim})",
    "stow_fill(u, v.ndim ? STOW_F32 : STOW_F64, p)",
    "stow_fill(u, STOW_OPAQUE, p)",
    "stow_fill(u, STOW_F64, (void *)p)",
    "stow_fill(u, STOW_C128, (double[]){1, 2})",
    "stow_fill(u, STOW_C128, &(struct { double re, im; }){1, 2})",
    "stow_view_fill(&(stow_view){.data = p, .dtype = STOW_I64, .itemsize = 8}, STOW_I64, p)",
    "stow_view_wrap((double[]){1, 2}, STOW_F64, 0, 0, NULL, STOW_ROW_MAJOR, &v)",
    "stow_view_wrap((unsigned char *)p, STOW_F64, 0, 0, NULL, STOW_ROW_MAJOR, &v)",
    'stow_shelf_set_attr(s, NULL, "key", STOW_F64, 3, (double[]){1, 2, 3})',
    'stow_shelf_set_attr(s, NULL, "key", STOW_TEXT, 3, "a,b")',
]


def complaints(calls, compiler):
    functions = "".join(
        f"stow_status f{i}(void) {{ return {call}; }}\n" for i, call in enumerate(calls)
    )
    source = (
        "#include <stddef.h>\n#include <stowage/stowage.h>\n#define MY_INDEX STOW_I64\n"
        "#define max(a, b) a\ndouble max;\n"
        "stow_array *u; stow_shelf *s; stow_named *n; stow_view v; int64_t *p; stow_dtype dtype;\n"
    )
    flags = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-fsyntax-only", f"-I{surface.INCLUDE}"]
    Path("calls.c").write_text(source + functions)
    return subprocess.run(
        [os.environ["STOW_TEST_MPICC"], *flags, *compiler[1:], "calls.c"],
        env={**os.environ, "OMPI_CC": compiler[0], "MPICH_CC": compiler[0]},
        capture_output=True,
        text=True,
        check=False,
    ).stderr


@pytest.fixture(
    params=[["gcc"], ["clang-14", "-ferror-limit=0", "-Qunused-arguments"]],
    ids=lambda words: words[0],
)
def compiler(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return request.param


def by_type(suits):
    return [
        f"stow_fill(u, STOW_{dtype}, (const {name} *)NULL)"
        for name, suited in SUITED.items()
        for dtype in DTYPES
        if (dtype in suited.split()) == suits
    ]


def test_what_is_right_or_cannot_be_checked_compiles_quietly(compiler):
    calls = [call.format("p") for call in CALLS] + by_type(True) + BEYOND_THE_CHECK
    assert complaints(calls, compiler) == ""


def test_each_contradiction_is_an_error_that_names_it(compiler):
    pointers = ["&(int){0}", "(double[1]){0}", "&(float[2]){0}"]
    calls = [call.format(pointer) for call in CALLS for pointer in pointers] + by_type(False)
    calls.append('stow_shelf_set_attr(s, NULL, "key", STOW_F64, 2, (const int[][1]){{1}, {2}})')
    errors = [line for line in complaints(calls, compiler).splitlines() if "error: " in line]
    assert len(errors) == len(calls)
    assert all("pointer_type_contradicts_dtype" in line for line in errors)
