"""The module's copies of the C structs, constants and prototypes are true to the headers."""

import os
import re
import shlex

from programs import BUILD, SOURCE, run

MODULE = (BUILD / "src/bindings/fortran/stowage.f90").read_text()
STRUCTS = re.findall(r"^(type, bind\(C\) :: c_(\w+)\n(.*?)^end type \w+\n)", MODULE, re.M | re.S)
CONSTANTS = re.findall(r"\b(?:STOW|C)_([A-Z0-9_]+) = (-?\d+)", MODULE)
MPICC, FC = os.environ["STOW_TEST_MPICC"], os.environ["STOW_TEST_FC"]


def members(body):
    return re.findall(r"(?:::|,) (\w+)(?:\(\w+\))? =", body)


def printed_by(compiler, source, text, *flags):
    source.write_text(text)
    run(*shlex.split(compiler), *flags, source, "-o", "program", cwd=source.parent)
    return run(source.parent / "program").stdout.splitlines()


def printed_by_c(directory, lines):
    head = "#include <stddef.h>\n#include <stdio.h>\n#include <stowage/stowage.h>\n"
    text = "\n".join([head, "int main(void) {", *lines, "}"])
    return printed_by(MPICC, directory / "program.c", text, f"-I{SOURCE}/include")


def test_the_constants(tmp_path):
    assert len(CONSTANTS) > 60
    lines = [f'printf("{name} %d\\n", (int)STOW_{name});' for name, _ in CONSTANTS]
    assert printed_by_c(tmp_path, lines) == [" ".join(constant) for constant in CONSTANTS]


def test_the_sizes_and_offsets(tmp_path):
    assert len(STRUCTS) > 15
    in_c, variables, in_fortran = [], [], []
    for _, name, body in STRUCTS:
        variables.append(f"type(c_{name}), target :: a_{name}")
        parts = [(name, f"(*(stow_{name} *)0)", "0", f"a_{name}")]
        parts += [
            (m, f"((stow_{name} *)0)->{m}", f"offsetof(stow_{name}, {m})", f"a_{name}%{m}")
            for m in members(body)
        ]
        for label, c_part, offset, part in parts:
            in_c.append(f'printf("{label} %zu %zu\\n", sizeof {c_part}, (size_t){offset});')
            in_fortran.append(
                f'print "(a, 2(1x, i0))", "{label}", size(transfer({part}, ["x"])), &\n'
                f"transfer(c_loc({part}), 0_c_intptr_t) - transfer(c_loc(a_{name}), 0_c_intptr_t)"
            )
    limits = [f"integer, parameter :: C_{n} = {v}" for n, v in CONSTANTS if n.startswith("MAX_")]
    head = ["use iso_c_binding", *limits]
    text = "\n".join([*head, *(whole for whole, _, _ in STRUCTS), *variables, *in_fortran, "end\n"])
    assert printed_by(FC, tmp_path / "program.f90", text) == printed_by_c(tmp_path, in_c)


def test_the_numbers_of_arguments():
    files = [*(SOURCE / "include/stowage").iterdir(), SOURCE / "src/bindings/fortran/glue.c"]
    headers = "".join(path.read_text() for path in files)
    bound = re.findall(r'\(([\w, ]*)\)[ &\n]+bind\(C, name="(stow_\w+)"\)', MODULE)
    assert len(bound) > 80
    for arguments, name in bound:
        declared = re.search(rf"^\w.*\b{name}\(([^)]*)\);", headers, re.M)[1]
        count = 0 if declared == "void" else len(declared.split(","))
        assert len(re.findall(r"\w+", arguments)) == count, name
