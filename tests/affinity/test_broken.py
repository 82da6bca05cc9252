"""No program runs on PoCL's CPU devices because CUDA's driver is broken or shows no GPU."""

import json
import os
from pathlib import Path

import pytest
from command import STOWAGE, as_json, complaint, stowage
from machines import path_of
from programs import BUILD, run
from test_jobs import NOT_FOUND, choose, start, the_one_error

DEVICE = 16
MISMATCH = "STAND_IN_FAIL=cuInit:1:803"
BROKEN = {"STAND_IN_FAIL": "cuInit:1:803"}
HEAT = BUILD / "bin/stowage-heat", "--size", "4,4", "--steps", 1, "--devices"


def assert_blames_cuda(message):
    for words in "the CUDA driver on host", "(error 803)", "STOW_BACKEND=opencl":
        assert words in message


@pytest.mark.parametrize("first", ["", MISMATCH, "STAND_IN_DEVICES=0"])
def test_every_rank_gets_the_error(first):
    status, message = the_one_error(choose("", [first, MISMATCH]))
    assert status == DEVICE
    assert_blames_cuda(message)
    assert ("(on rank 1)" in message) == (first != MISMATCH)


def test_the_host_with_the_broken_driver_is_named():
    status, message = the_one_error(choose("", ["", MISMATCH], hosts=2))
    assert status == DEVICE
    assert "driver on host node2" in message


def test_topo_fails_unless_it_asks_no_cuda_driver():
    assert_blames_cuda(complaint("topo", env=os.environ | BROKEN))
    assert_blames_cuda(start("", ["", MISMATCH], STOWAGE, "topo", status=1).stderr)
    assert stowage("topo", "--xml", path_of("uneven"), env=os.environ | BROKEN).stderr == ""
    assert as_json("topo", "--backend", "opencl", env=os.environ | BROKEN)["devices"]


def test_the_doctor_fails_the_devices():
    result = start("", ["", MISMATCH], STOWAGE, "doctor", "--json", Path.cwd(), status=1)
    [check] = [each for each in json.loads(result.stdout)["checks"] if each["name"] == "devices"]
    assert check["status"] == "failed"
    assert_blames_cuda(str(check))


def test_heat_runs_on_opencl_only_when_told_to():
    assert_blames_cuda(start(MISMATCH, [""], *HEAT, status=1).stderr)
    start(f"{MISMATCH} STOW_BACKEND=opencl", [""], *HEAT)


def test_hidden_gpus_give_way_to_other_gpus_but_not_to_cpus():
    hidden = f"HWLOC_XMLFILE={path_of('uneven')} CUDA_VISIBLE_DEVICES="
    status, message = the_one_error(choose(hidden, ["", ""]))
    assert status == NOT_FOUND
    assert "CUDA shows no device" in message
    assert "CUDA shows no device" in run("env", *hidden.split(), STOWAGE, "topo").stderr
    libraries = f"{BUILD}/tests/opencl_shim/lib:{os.environ['LD_LIBRARY_PATH']}"
    [rank] = choose(f"{hidden} LD_LIBRARY_PATH={libraries} OPENCL_SHIM_TYPE=gpu", [""])
    assert rank.ordinals == [0, 1, 2]
