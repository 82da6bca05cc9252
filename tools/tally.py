"""Counts the cases in CTest's JUnit reports, and names those that failed or were skipped.

CTest's own summary counts a skipped test as passed, and cannot see what cmocka or pytest skipped
within a test."""

import argparse
import re
import sys
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree import ElementTree

CMOCKA_PASS = re.compile(r"\[       OK \] ")
CMOCKA_SKIP = re.compile(r"\[  SKIPPED \] (\w+)$", re.MULTILINE)
PYTEST_END = re.compile(r"(\d+ [a-z]+(?:, \d+ [a-z]+)*) in [\d.]+s")
PYTEST_SKIP = re.compile(r"SKIPPED \[(\d+)\] \S+: (.*)")
REASON = re.compile(r"[Ss]kipped: (.*)")


def pytest_cases(output, ending):
    """Several ranks may each have printed the same lines."""
    counts = {word: int(count) for count, word in re.findall(r"(\d+) ([a-z]+)", ending)}
    lines = {match[0]: match.groups() for match in PYTEST_SKIP.finditer(output)}
    skips = [reason for count, reason in lines.values() for _ in range(int(count))]
    unexplained = counts.get("skipped", 0) + counts.get("xfailed", 0) - len(skips)
    return counts.get("passed", 0), skips + ["no reason given"] * unexplained


def cases_of(test):
    """How many passed, and each skip's reason or cmocka's name for it. None if the test failed."""
    output = re.sub(r"(?:\x1b|\[NON-XML-CHAR-0x1B\])\[[\d;]*m", "", test.findtext("system-out", ""))
    if test.find("skipped[@message='SKIP_RETURN_CODE=77']") is not None:
        return 0, (REASON.findall(output) or output.splitlines() or ["no reason given"])[-1:]
    if test.get("status") == "disabled":
        return 0, ["disabled"]
    if test.get("status") != "run":
        return None
    if endings := PYTEST_END.findall(output):
        return pytest_cases(output, endings[-1])
    skips = list(dict.fromkeys(CMOCKA_SKIP.findall(output)))
    return len(CMOCKA_PASS.findall(output)) or int(not skips), skips


def read_expected(path):
    lines = [line for line in path.read_text().splitlines() if line.strip() and line[0] != "#"]
    return [line.split(maxsplit=1) for line in lines]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="*", type=Path)
    parser.add_argument("--expect", type=Path, help="a list of skips; any other is a failure")
    parser.add_argument("--failed", action="append", default=[], help="one more thing that failed")
    arguments = parser.parse_args()
    expected = read_expected(arguments.expect) if arguments.expect else [("*", "*")]

    passed, failures, skips = 0, arguments.failed, []
    for report in arguments.reports:
        for test in ElementTree.parse(report).iter("testcase"):
            name = test.get("name")
            if (cases := cases_of(test)) is None:
                failures.append(name)
                continue
            passed += cases[0]
            for what in cases[1]:
                if any(fnmatchcase(name, a) and fnmatchcase(what, b) for a, b in expected):
                    skips.append(f"{name}: {what}")
                else:
                    failures.append(f"{name}: a skip that is not in {arguments.expect}: {what}")

    for kind, lines in ("skipped", skips), ("FAILED", failures):
        for line in dict.fromkeys(lines):
            print(kind, line)
    print(f"{passed} passed, {len(failures)} failed, {len(skips)} skipped")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
