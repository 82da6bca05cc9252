"""The saboteur's record of system calls, and the order that a durable commit must keep."""

import re
from collections import Counter
from typing import NamedTuple

GENERATION = re.compile(r"\d{8}\.h5")
DRAFT = re.compile(r"\.draft-\d{8}-[0-9a-f]{16}")
RANDOM_ID = re.compile(r"[0-9a-f]{16}")
# Not "stat", which comes just before or after an open, and would double the moments.
NAME_USERS = ("open", "create", "access", "list", "lock", "link", "rename", "symlink", "unlink")


class Call(NamedTuple):
    rank: int
    name: str
    file: str
    result: int
    action: str

    def changes_data(self):
        is_data = self.file.startswith((".draft-", "linked/")) and "receipts" not in self.file
        return is_data and self.name.startswith(("write", "resize", "allocate"))

    def publishes(self):
        return self.name in ("link", "rename") and bool(GENERATION.fullmatch(self.file))

    def prunes(self):
        return self.name == "unlink" and bool(
            GENERATION.fullmatch(self.file) or self.file.startswith("linked/")
        )


class Target(NamedTuple):
    """A call, named so that it is found again in another run, however its threads interleave."""

    name: str
    file: str
    nth: int

    def rule(self, action):
        return f"{action} {self.name} {self.file} {self.nth}"

    def uses_a_name(self):
        """Another process can make a difference only before such a call."""
        return self.name.startswith(NAME_USERS)

    def is_certain(self):
        """How often rank 0 looks at the receipts depends on timing."""
        return "receipts" not in self.file or self.nth == 1


def parse(text):
    rows = (line.split("\t") for line in text.splitlines())
    return [Call(int(rank), name, file, int(got), action) for rank, name, file, got, action in rows]


def targets(trace, rank=0):
    seen, found = Counter(), []
    for call in trace:
        if call.rank == rank and call.name != "return":
            key = (call.name, RANDOM_ID.sub("?" * 16, call.file))
            seen[key] += 1
            found.append(Target(*key, seen[key]))
    return [target for target in found if "receipts" not in target.file or target.nth <= 3]


def writers(trace):
    return {call.rank for call in trace if call.changes_data() and call.result > 0}


def first_sync(calls, rank, file):
    """Only the first counts: after a failed sync the kernel forgets what it could not write."""
    syncs = (i for i, call in enumerate(calls) if call[:3] == (rank, "sync", file))
    position = next(syncs, None)
    assert position is not None, f"rank {rank} does not sync {file} in time"
    assert calls[position].result == 0, f"rank {rank} went on after failing to sync {file}"
    return position


def last_attempt(trace):
    """A commit that finds the disk full makes room, and begins again."""
    drafts = (
        i for i, call in enumerate(trace) if call.name == "create" and DRAFT.fullmatch(call.file)
    )
    return trace[max(drafts) :]


def assert_durable_order(trace):
    """For one commit that succeeded, to a shelf with no leftovers. Each rank must sync what it
    wrote itself, because each host has its own cache."""
    moment = max(i for i, call in enumerate(trace) if call.publishes())
    before, after = trace[:moment], trace[moment + 1 :]
    assert writers(before), "the trace shows no writes"
    for i, call in enumerate(before):
        if call.changes_data() and call.result >= 0:
            first_sync(before[i:], call.rank, call.file)
        if call.name.startswith("create") and call.file.startswith("linked/"):
            first_sync(before[i:], call.rank, "linked")
    assert not [call for call in after if call.changes_data()], "written after publishing"

    undurable = before + after[: first_sync(after, trace[moment].rank, ".")]
    early = [call for call in undurable if call.prunes() or call.name == "return"]
    assert not early, "these came before the new generation was durable"
