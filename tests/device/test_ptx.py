"""The PTX that is checked in is what its source compiles to, and NVIDIA's assembler takes it."""

import shutil
from pathlib import Path

import pytest
from programs import run

KERNELS = Path(__file__).parents[2] / "src/device/kernels"
SHIPPED = sorted(KERNELS.glob("*.ptx"))


@pytest.mark.skipif(not shutil.which("clang-14"), reason="the PTX is made by clang-14")
def test_the_ptx_matches_its_source(tmp_path):
    run(KERNELS / "make_ptx", tmp_path)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert sorted(made) == [path.name for path in SHIPPED] != []
    stale = [path.name for path in SHIPPED if path.read_text() != made[path.name]]
    assert not stale, "run ./dev kernels"


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_no_rounding_is_left_to_the_driver(path):
    """It may fuse a product and a sum unless they name their rounding, and then the bits differ."""
    opcodes = {word for word in path.read_text().split() if word.endswith((".f32", ".f64"))}
    arithmetic = {word for word in opcodes if word.startswith(("add", "sub", "mul", "div", "sqrt"))}
    assert all(".rn." in word for word in arithmetic)
    assert not [word for word in opcodes if ".ftz" in word or ".approx" in word]


@pytest.mark.skipif(not shutil.which("ptxas"), reason="ptxas comes with CUDA's toolkit")
@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.name)
def test_it_assembles(path, tmp_path):
    run("ptxas", "-arch=sm_80", path, "-o", tmp_path / "kernels.cubin")
    assert (tmp_path / "kernels.cubin").stat().st_size > 0
