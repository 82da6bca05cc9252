"""What the headers promise to compiled programs. Run as a script, it adds what is new to the lists
beside it; nothing is ever taken off them."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parent.parent / "include"
TEXT = re.sub(
    r"/\*.*?\*/",
    "",
    "".join(path.read_text() for path in sorted((INCLUDE / "stowage").iterdir())),
    flags=re.DOTALL,
)


def functions():
    return set(re.findall(r"^STOW_(?:API|CHECKED)\b[^;(]*\b(stow_\w+)\(", TEXT, re.MULTILINE))


def members(body):
    body = re.sub(r"union \{.*?\}|\[.*?\]", "", body, flags=re.DOTALL)
    body = re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body, flags=re.DOTALL)
    return [name for name in re.findall(r"(\w+)[,;]", body) if name != "reserved"]


def expressions():
    yield from re.findall(r"\b(STOW_\w+) = ", TEXT)
    yield from re.findall(r"#define (STOW_(?!VERSION|MAX)\w+) \(?-?\d+\)?\s*$", TEXT, re.MULTILINE)
    for name, body in re.findall(r"^typedef struct (\w+) \{(.*?)^\}", TEXT, re.M | re.DOTALL):
        yield f"sizeof({name})"
        yield from (f"offsetof({name},{member})" for member in members(body))


def layouts(compiler):
    """Each constant, each struct's size and each member's offset, with its value."""
    prints = "".join(f'printf("{e} %lld\\n", (long long){e});' for e in expressions())
    includes = "".join(f"#include <{h}>\n" for h in ("stddef.h", "stdio.h", "stowage/stowage.h"))
    with tempfile.TemporaryDirectory() as directory:
        source, program = Path(directory, "layouts.c"), Path(directory, "layouts")
        source.write_text(f"{includes}int main(void) {{{prints}}}")
        subprocess.run([*compiler, f"-I{INCLUDE}", source, "-o", program], check=True)
        return set(subprocess.check_output([program], text=True).splitlines())


def listed(name):
    return set((HERE / name).read_text().splitlines())


if __name__ == "__main__":
    for name, now in [("symbols.txt", functions()), ("layouts.txt", layouts(sys.argv[1:]))]:
        (HERE / name).write_text("".join(f"{line}\n" for line in sorted(listed(name) | now)))
