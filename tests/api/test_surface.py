"""Programs that were built against a release must keep working with this library."""

import os
import re
import sys

import surface
from programs import BUILD, SOURCE, run

LIBRARY = BUILD / "lib/libstowage.so"
CURE = "these are new: run ./dev reference"


def defined_symbols(*arguments):
    listing = run("nm", "--defined-only", "--extern-only", *arguments).stdout
    symbols = re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE)
    return {symbol for symbol in symbols if not symbol.startswith("__odr_asan")}


def test_no_exported_symbol_disappears():
    exported, listed = defined_symbols("--dynamic", LIBRARY), surface.listed("symbols.txt")
    assert "stow_shelf_open" in listed
    assert not listed - exported, "these have gone, and programs may need them"
    assert not exported - listed, CURE


def test_the_library_exports_exactly_what_the_headers_declare():
    assert defined_symbols("--dynamic", LIBRARY) == surface.functions()


def test_the_static_library_keeps_to_its_prefix():
    assert {symbol[:5] for symbol in defined_symbols(LIBRARY.with_suffix(".a"))} == {"stow_"}


def test_no_constant_changes_and_no_member_moves():
    now, listed = surface.layouts([os.environ["STOW_TEST_MPICC"]]), surface.listed("layouts.txt")
    assert "offsetof(stow_view,ndim) 12" in listed
    assert not listed - now, "these have changed, and programs have them compiled in"
    assert not now - listed, CURE


def test_the_soname_has_the_major_version():
    version = ".".join(re.findall(r"#define STOW_VERSION_\w+ (\d+)", surface.TEXT))
    assert LIBRARY.resolve().name == f"libstowage.so.{version}"
    assert "soname: [libstowage.so.1]" in run("readelf", "--dynamic", LIBRARY).stdout


def test_the_reference_is_made_from_these_headers():
    page = (SOURCE / "docs/reference.md").read_text(encoding="utf-8")
    assert run(sys.executable, SOURCE / "docs/reference.py").stdout == page, "run ./dev reference"
    blocks = "".join(re.findall(r"^```c\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    functions = surface.functions() - {"stow_view_checked_at"}  # only macros call it
    assert functions <= set(re.findall(r"(stow_\w+)\(", blocks))
