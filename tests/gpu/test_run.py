"""How `run` judges and reports, in a made-up build whose tests are shell scripts."""

import os
import re

import pytest
from programs import BUILD, SOURCE, run

RUN = SOURCE / "tests/gpu/run"
FAILED, BAD_USAGE, INCOMPLETE = 1, 2, 3
ON_STAND_IN = "--simulated", "--backend", "cuda"
FIGURE = '{"case": "fast", "speedup": %s, "target": 0.9, "rival_version": "1"}'


def script(path, text):
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def build(tmp_path):
    (tmp_path / "tests/bin").mkdir(parents=True)
    for name in "CMakeCache.txt", "bin", "tests/cuda_stand_in", "tests/bin/gpu_probe":
        (tmp_path / name).symlink_to(BUILD / name)
    script(tmp_path / "tests/bin/gpu_bench", "echo fast")
    return tmp_path


def add_tests(build, ranks=1, **scripts):
    with (build / "tests/gpu-tests.txt").open("a") as listing:
        for name, text in scripts.items():
            script(build / f"tests/bin/t_{name}", text)
            print(ranks, f"tests/bin/t_{name}", file=listing)


def verdicts(result):
    rows = re.findall(
        r"^(passed|partial|skipped|FAILED) +\w+ +([^:\n]+)", result.stdout, re.MULTILINE
    )
    return {name: verdict for verdict, name in rows}


def test_failures_and_hangs_do_not_stop_the_rest(build):
    add_tests(build, fails="echo the cause; exit 5", hangs="exec sleep 100", passes="true")
    result = run(RUN, build, *ON_STAND_IN, "--only", "^t_", "--timeout", 8, status=FAILED)
    assert verdicts(result) == {"t_fails": "FAILED", "t_hangs": "FAILED", "t_passes": "passed"}
    for words in "the cause", "not done after 8 s", "1 passed, 2 failed, 0 skipped":
        assert words in result.stdout


def test_a_skip_is_no_pass(build):
    add_tests(build, whole="echo Skipped: why; exit 77", part="echo '[  SKIPPED ] one'")
    script(build / "tests/bin/gpu_bench", "echo fast; echo stowage-bench: skipping fast >&2")
    result = run(RUN, build, *ON_STAND_IN, "--only", "^t_|bench", status=INCOMPLETE)
    assert "0 passed, 0 failed, 2 skipped, 1 with cases skipped" in result.stdout
    assert "Skipped: why" in result.stdout and "t_part: skipped one" in result.stdout


def test_tests_on_several_ranks_run_again_through_pinned_memory(build):
    note = f'echo "${{0##*/}} $STOW_BACKEND ${{STOW_TRANSPORTS-}}" >>{build}/notes'
    add_tests(build, one=note)
    add_tests(build, ranks=2, two=note)
    run(RUN, build, *ON_STAND_IN, "--only", "^t_")
    expected = ["t_one cuda ", *["t_two cuda "] * 2, *["t_two cuda pinned"] * 2]
    assert (build / "notes").read_text().splitlines() == expected


def test_the_sanitizer_wraps_each_rank_and_its_findings_are_failures(build):
    add_tests(build, ranks=2, races="true")
    script(build / "compute-sanitizer", '[ "$2" = memcheck ] || exit "$4"; shift 8; exec "$@"')
    flags = *ON_STAND_IN, "--only", "^t_", "--sanitizer"
    path = {"PATH": f"{build}:{os.environ['PATH']}"}
    assert verdicts(run(RUN, build, *flags, env=os.environ | path, status=FAILED)) == {
        "t_races, memcheck": "passed",
        "t_races, memcheck, pinned": "passed",
        "t_races, racecheck": "FAILED",
    }


def test_a_missed_target_is_shown_and_recorded_but_no_failure(build):
    add_tests(build, unused="false")
    script(build / "tests/bin/gpu_probe", "echo a GPU")
    figures = [FIGURE % 1.5, FIGURE % 0.5]
    printing = "; ".join(f"echo '{line}'" for line in figures)
    script(build / "tests/bin/gpu_bench", f'[ "$1" = --list ] && echo fast && exit; {printing}')
    result = run(RUN, build, "--backend", "cuda", "--only", "bench")
    assert "bench fast: speedup 0.5, target 0.9 MISSED" in result.stdout.split("Summary")[1]
    assert (build / "gpu-results/figures.jsonl").read_text().splitlines() == figures


def test_simulated_devices_are_no_gpu(build):
    add_tests(build, passes="true")
    drivers = os.pathsep.join(
        filter(None, [f"{BUILD}/tests/cuda_stand_in/lib", os.environ.get("LD_LIBRARY_PATH")])
    )
    simulated = {"LD_LIBRARY_PATH": drivers, "OCL_ICD_VENDORS": "pocl.icd"}
    result = run(RUN, build, env=os.environ | simulated, status=FAILED)
    assert "there is no GPU" in result.stderr and not verdicts(result)


@pytest.mark.parametrize(
    "flags",
    [["--fast"], ["--timeout"], ["--timeout", "0"], ["--backend", "hip"], ["again"]]
    + [[*ON_STAND_IN, "--only", "absent"]],
)
def test_bad_arguments(build, flags):
    add_tests(build, passes="true")
    assert run(RUN, build, *flags, status=BAD_USAGE).stderr.startswith("gpu: ")
