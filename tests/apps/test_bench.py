"""The benchmark runs and reports. Its figures are no business of the tests."""

import json

import pytest
from programs import BUILD, launch

CASES = {
    *("ghost-small", "ghost-large", "ghost-strided", "ghost-node", "redistribute", "transpose"),
    *("get", "fetch-add", "accumulate", "gather"),
    *("sum", "create", "commit", "commit-strided", "restore", "restore-strided"),
    *("commit-stall", "commit-many", "map", "channel-latency", "channel-stream", "merge", "upload"),
}


def test_every_case_is_reported_as_json(tmp_path):
    result = launch(2, BUILD / "bin/stowage-bench", "--quick", "--json", cwd=tmp_path)
    reports = [json.loads(line) for line in result.stdout.splitlines()]
    assert {report["case"] for report in reports} >= CASES
    for report in reports:
        assert report.keys() >= {"case", "seconds", "rival", "rival_seconds", "speedup"}
        if not report.get("missing"):
            speedup = report["rival_seconds"] / report["seconds"]
            assert report["speedup"] == pytest.approx(speedup, rel=1e-3)
    assert list(tmp_path.iterdir()) == []
