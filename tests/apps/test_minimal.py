"""The example that the README shows."""

import math

import numpy as np
from diffusion import assert_same_bits, committed, diffuse
from programs import BUILD, SOURCE, launch

TEXT = (SOURCE / "apps/examples/minimal.c").read_text()


def test_it_resumes_on_another_number_of_ranks(tmp_path):
    start = (np.outer(np.arange(256), np.arange(256)) % 7).astype(float)
    for ranks, steps in [(2, 30), (3, 110)]:
        result = launch(ranks, BUILD / "bin/stowage-minimal", steps, cwd=tmp_path)
        step, u = committed(tmp_path / "run.shelf")
        assert step == steps
        assert_same_bits(u, diffuse(start, steps))
        assert result.stdout == f"step={steps} norm={math.sqrt(math.fsum((u * u).flat)):.17g}\n"
    # Asked for fewer steps than it has done, only a run that resumed can report more.
    assert launch(1, BUILD / "bin/stowage-minimal", 1, cwd=tmp_path).stdout == result.stdout


def test_it_is_under_60_lines():
    assert len(TEXT.splitlines()) < 60


def test_the_readme_shows_it_verbatim():
    assert TEXT in (SOURCE / "README.md").read_text(encoding="utf-8")
