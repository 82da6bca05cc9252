"""`make_module.py HEADERS OUTPUT` writes the C source of the extension module stowage._c.

cffi reads the library's own headers, so no declaration is repeated here, and the compiler checks
every layout."""

import re
import sys
from pathlib import Path

import cffi

WANTED = "channel commit copy generations import local named publish reduce stored viewer".split()
NOT_FOR_CFFI = [
    r"/\*.*?\*/",
    r"^#(?:[^\n]*\\\n)*[^\n]*",
    r'^extern "C\+\+" \{.*?^\}',
    r"^static inline [^\n]*\}$",
    r"^static inline .*?^\}",
    r"^STOW_[^;]*\bMPI_Comm\b[^;]*;",  # its type is the MPI's own affair: see glue.h
    r"\bSTOW_(?:API|CHECKED|NORETURN)\b",
]


def declarations(header: Path, folder: Path, seen: set[Path]) -> str:
    """Those of the header, after those of the headers that it includes."""
    if header in seen:
        return ""
    seen.add(header)
    text = header.read_text(encoding="utf-8")
    included = re.findall(r"^#include <stowage/(.*)>", text, re.M)
    before = "".join(declarations(folder / name, folder, seen) for name in included)
    numbers = "\n".join(re.findall(r"^#define \w+ \d+\b(?![.e])", text, re.M))
    for pattern in NOT_FOR_CFFI:
        text = re.sub(pattern, "", text, flags=re.M | re.S)
    return f"{before}\n{numbers}\n{text}"


def main(folder: Path, output: Path) -> None:
    headers = [*(folder / f"{name}.h" for name in WANTED), Path(__file__).with_name("glue.h")]
    seen: set[Path] = set()
    ffi = cffi.FFI()
    ffi.cdef("".join(declarations(header, folder, seen) for header in headers))
    ffi.set_source("stowage._c", '#include <stowage/stowage.h>\n#include "glue.h"')
    ffi.emit_c_code(str(output))
    output.touch()  # cffi leaves an unchanged file alone


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
