"""stowage shm"""

import contextlib
import os
import re
import time
from datetime import datetime

from command import FAILURE, as_json, by_name, complaint, lines, stowage
from programs import run
from sharing import SHARER, outcome, started

LIFETIMES = ["while_used", "until_taken", "until_removed"]


def words(segments):
    """From "KIND LIFETIME NAME" for each."""
    triples = map(str.split, segments)
    return [w for kind, life, name in triples for w in (kind, LIFETIMES.index(life), name)]


def leave(*segments, **variables):
    run(SHARER, "hold", *words(segments), env={**os.environ, **variables})


@contextlib.contextmanager
def holding(*segments):
    with started(SHARER, "hold", *words(segments)) as holder:
        assert holder.stdout.readline() == "ready\n"
        yield holder
        outcome(holder)


def names(*flags, **options):
    listed = as_json("shm", "ls", *flags, **options)["segments"]
    return [f"{s['namespace']}:{s['name']}" for s in listed]


def file_of(shm, name):
    [path] = shm.glob(f"*:{name}")
    return path


def test_ls_describes_each_segment(shm):
    began = int(time.time())
    made = ["array while_used größe", "channel until_taken c", "pack until_removed p"]
    with holding(*made, "bytes while_used b") as holder:
        listed, table = as_json("shm", "ls")["segments"], lines("shm", "ls")
        for segment in listed:
            assert segment["bytes"] == file_of(shm, segment["name"]).stat().st_size
            assert (segment["creator"], segment["in_use"]) == (holder.pid, True)
            when = datetime.strptime(segment["made"], "%Y-%m-%dT%H:%M:%S%z").timestamp()
            assert began - 1 <= when <= when + segment["age"] <= time.time()
    keys = "name", "kind", "state", "lifetime", "dtype", "shape"
    assert [tuple(segment[key] for key in keys) for segment in listed] == [
        ("b", "bytes", "starting", "while_used", None, None),
        ("c", "channel", "live", "until_taken", "int16", [500, 7]),
        ("größe", "array", "live", "while_used", "int16", [500, 7]),
        ("p", "pack", "live", "until_removed", None, None),
    ]
    assert all(segment.keys() == listed[0].keys() for segment in listed)
    assert table[0].split() == "name namespace kind state lifetime size creator age type".split()
    size = f"{listed[2]['bytes'] / 1024:.1f} KiB"
    row = rf"größe +- +array +live +while_used +{size} +{holder.pid} +\d+ s +int16 \(500, 7\)"
    assert re.fullmatch(row, table[3])
    assert table[3].index("int16") == table[0].index("type")
    assert lines("shm", "rm", "c", "p") == ["removed c", "removed p"]
    assert lines("shm", "ls") == ["no segments"]


def test_clean_takes_leftovers_and_with_all_whatever_is_unused(shm):
    leave("pack until_removed kept", "pack until_taken handed", "array until_removed torn")
    with holding("array while_used busy"):
        with holding("array while_used dead") as victim:
            victim.kill()
        os.truncate(file_of(shm, "torn"), 10)
        listed = by_name(as_json("shm", "ls")["segments"])
        assert (listed["dead"]["state"], listed["torn"]["state"]) == ("owner_dead", "unreadable")
        assert [listed["torn"][key] for key in ("kind", "lifetime", "creator", "age")] == [None] * 4
        size = (listed["dead"]["bytes"] + 10) / 1024
        _, dead, torn, total = lines("shm", "clean")
        assert (dead.split()[0], torn.split()[0]) == ("dead", "torn")
        assert total == f"removed 2 segments, {size:.1f} KiB"
        assert lines("shm", "clean") == ["removed 0 segments, 0 B"]
        assert names() == [":busy", ":handed", ":kept"]
        assert list(by_name(as_json("shm", "clean", "--all")["removed"])) == ["handed", "kept"]
        assert names() == [":busy"]


def test_rm_waits_for_the_last_user_and_goes_on_after_a_failure(shm):
    leave("pack until_removed idle")
    with holding("array until_removed busy"):
        result = stowage("shm", "rm", "absent", "a\x1b", "busy", "idle", status=FAILURE)
        assert result.stdout == "busy is in use, and goes when its last user leaves\nremoved idle\n"
        assert '"absent"' in result.stderr
        assert (result.stderr.count("\n"), "\x1b" in result.stderr) == (2, False)
        assert names() == [":busy"]
    assert names() == []


def test_flags_and_variables_choose_the_namespace_and_the_directory(shm, monkeypatch):
    for space in "", "a", "b", "c":
        leave("pack until_removed p", STOW_SHM_NAMESPACE=space)
    assert names() == [":p", "a:p", "b:p", "c:p"]
    stowage("shm", "rm", "p")
    monkeypatch.setenv("STOW_SHM_NAMESPACE", "a")
    assert (names(), names("--namespace", "b")) == (["a:p"], ["b:p"])
    stowage("shm", "clean", "--all")
    stowage("shm", "rm", "p", "--namespace", "b")
    monkeypatch.setenv("STOW_SHM_NAMESPACE", "")
    monkeypatch.setenv("STOW_SHM_DIR", "absent")
    assert "absent" in as_json("shm", "ls", status=FAILURE)["error"]
    assert "absent" in complaint("shm", "clean")
    assert names("--dir", shm) == ["c:p"]
    stowage("shm", "clean", "--all", "--dir", shm)
