"""What all the subcommands share: help, flags, SHELF@N, exit statuses and progress."""

import os
import re
import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest
from command import FAILURE, STOWAGE, USAGE, as_json, complaint, lines, on_a_terminal, stowage
from programs import SOURCE, run
from shelves import commit, generations

COMMANDS = [
    "ls",
    "verify",
    "diff",
    "show",
    "import",
    "export",
    "prune",
    "pin",
    "rm",
    "checkpoint",
    "stop",
    "watch",
    "shm",
    "topo",
    "doctor",
]
MISTAKES = {
    "list s": '"list" is not a command',
    "help list": '"list" is not a command',
    "ls": "too few arguments",
    "ls s t": 'unexpected argument "t"',
    "ls ''": "empty",
    "ls s --fast": "--fast is not an option",
    "ls -x s": "-x is not an option",
    "ls s --json=maybe": '--json is "maybe", but must be on or off',
    "ls s@0": "from 1 up",
    "ls s@": "from 1 up",
    "ls s@/": "from 1 up",
    "ls s@1-2/": "from 1 up",
    "ls s@-1": "from 1 up",
    "ls s@99999999999999999999": "from 1 up",
    "diff s": "too few arguments",
    "diff s s --atol": "--atol needs a value",
    "diff s s --atol -1": "--atol needs a number",
    "diff s s --rtol nan": "--rtol needs a number",
    "diff s s --tolerance 1,5": "--tolerance needs a number",
    "diff s s --atol 1 --tolerance 1": "give one of them",
    "show s": "too few arguments",
    "show s u --png=": "needs a value",
    "show s u --slice ::0": "--slice needs",
    "show s u --slice 1.5": "--slice needs",
    "show s u --slice 1,,2": "--slice needs",
    "show s u --slice 1:2:3:4": "--slice needs",
    "show s u --slice ...,...": "--slice needs",
    "show s u --slice 0,0,0,0,0,0,0,0,0": "--slice needs",
    "import s@1 a.npy": "without @1",
    "export s u": "must end in",
    "export s u.npy": "give its name",
    "export s u u.h5": "only a .npy file",
    "prune s --keep 0": "--keep needs",
    "prune s@1": "without @1",
    "rm s": "say what to remove",
    "rm s@1 u": "either @N or names",
    "watch": "too few arguments",
    "watch x --frames 0": "--frames needs",
    "watch x --frames 2 --npy o.npy": "does not go with",
    "watch x --interval -1": '--interval is "-1", but cannot be negative',
    "watch x --wait soon": '--wait is "soon", but must be a duration',
    "watch x --slice 1.5": "--slice needs",
    "shm": "too few arguments",
    "shm list": "none of ls, clean and rm",
    "shm ls x": 'unexpected argument "x"',
    "shm clean x": 'unexpected argument "x"',
    "shm ls --all": "only shm clean",
    "shm rm": "which segments",
    "shm rm x --json": "--json is not an option",
    "topo node.xml": 'unexpected argument "node.xml"',
    "topo --ranks 0": "--ranks needs a number from 1 to 1024",
    "topo --ranks 1025": "--ranks needs",
    "topo --ranks 2x": "--ranks needs",
    "topo --backend hip": "cuda or opencl",
    "topo --backend cuda --xml a.xml": "does not go with --xml",
    "doctor a b": 'unexpected argument "b"',
    "doctor --size 0": "--size needs",
    "doctor --size 1GB": "1000s or in 1024s",
    "doctor --size 2P": "--size needs",
    "doctor --size 9999999999999": "too large",
    "doctor --timeout 0": "--timeout needs",
}
ON_A_SHELF = [
    *("ls {}", "verify {}", "diff {} {}", "show {} u", "export {} o.h5", "export {} u o.npy"),
    *("export {} o.xmf", "prune {}", "pin {}", "pin {}@1", "rm {} u", "rm {}@1"),
]


@pytest.fixture(autouse=True)
def away_from_real_segments(monkeypatch):
    monkeypatch.setenv("STOW_SHM_DIR", "absent")


@pytest.mark.parametrize("mistake", MISTAKES)
def test_bad_usage_gets_one_line_and_touches_nothing(mistake):
    result = stowage(*shlex.split(mistake), status=USAGE)
    [message] = result.stderr.splitlines()
    assert MISTAKES[mistake] in message
    assert "--help" in message
    assert (result.stdout, os.listdir()) == ("", [])


def test_the_overview_lists_the_commands():
    overview = stowage("--help").stdout
    assert re.findall(r"^  (\w+)  ", overview, re.MULTILINE) == COMMANDS
    assert overview == stowage("help").stdout == run(STOWAGE, status=USAGE).stderr


def test_the_version_is_the_headers():
    header = (SOURCE / "include/stowage/version.h").read_text()
    assert lines("--version") == ["stowage " + ".".join(re.findall(r"VERSION_\w+ (\d+)", header))]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_are_good_usage_and_flags_that_are_documented(name):
    text = stowage(name, "--help").stdout
    assert text == stowage("help", name).stdout == stowage(name, "s", "-h").stdout
    examples = text.split("examples:\n")[1].splitlines()
    assert len(examples) >= 2
    for example in examples:
        words = shlex.split(example.split("stowage ")[1].split("&&")[0])
        stowage(*words, status=0 if words == ["topo"] else FAILURE)  # for want of files
    manual = (SOURCE / "docs/command.md").read_text()
    assert all(flag in manual for flag in re.findall(r"--\w[\w-]+", text))


@pytest.mark.parametrize("words", ON_A_SHELF)
def test_what_is_no_shelf_is_a_failure_and_stays_as_it_is(words):
    os.mkdir("empty")
    Path("file").touch()
    for path, cause in ("absent", ""), ("empty", "no generation"), ("file", "directory"):
        message = complaint(*words.replace("{}", path).split())
        assert path in message
        assert cause in message
    assert (sorted(os.listdir()), os.listdir("empty")) == (["empty", "file"], [])


def test_a_file_is_no_shelf_unless_it_was_exported():
    stowage("export", commit("s.h5", {"u": np.ones(3)}), "o.h5")
    with h5py.File("a.h5", "w") as file:
        file["u"] = np.ones(3)
    for name in "ls", "verify":
        assert re.search('h5dump.*"stowage import SHELF a.h5"', complaint(name, "a.h5"))
        stowage(name, "o.h5")
    stowage("import", "t", "o.h5")
    stowage("diff", "s.h5", "t")


def test_a_failure_is_json_too():
    assert "absent" in as_json("ls", "absent", status=FAILURE)["error"]


def test_flags_stand_anywhere_and_end_at_two_dashes():
    commit("./-s", {"--json": np.arange(6)})
    expected = lines("show", "--slice=1:", "--", "-s", "--json")
    assert "count 5, NaN 0, infinite 0" in expected
    assert lines("show", "./-s", "--slice", "1:", "--", "--json") == expected
    assert lines("ls", "--json", "./-s") == lines(
        "ls", "./-s", "--json", env={**os.environ, "POSIXLY_CORRECT": "1"}
    )


def test_a_directory_with_an_at_sign_is_itself():
    os.mkdir("x@1")
    for shelf, value in ("x", 1), ("x", 2), ("x@1", 3), ("x@1", 4), ("a@b", 5):
        commit(shelf, {"v": np.int8(value)})
    words = {"x": 2, "x@2": 2, "x/@1": 1, "x@1": 4, "x@1@1": 3, "a@b": 5, "a@b@1": 5}
    words |= {"x@2/": 2, "x/@1/": 1, "x/@1//": 1, "x@1/": 4, "x@1@1/": 3}
    assert {word: as_json("show", word, "v")["value"] for word in words} == words
    assert "no generation 3; its oldest is 1 and its newest 2" in complaint("ls", "x@3")


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_output_that_cannot_be_written_is_a_failure(redirection):
    commit("s", {"u": np.ones(3), "v": np.ones(3)})
    for words in "ls s", "verify s --json", "--version", "rm s v":
        result = run("sh", "-c", f'"$0" {words} {redirection}', STOWAGE, status=FAILURE)
        assert "cannot write to standard output" in result.stderr
    stowage("verify", "s")
    assert generations("s") == [1, 2]


@pytest.mark.parametrize(
    "words",
    ["verify s", "diff s s", "show s u", "export s o.h5", "export s u o.npy", "import t a.h5"]
    + ["prune s --keep 1"],
)
def test_progress_is_for_terminals_only(words):
    commit("s", {"u": np.ones((300, 300))}, times=2)
    with h5py.File("a.h5", "w") as file:
        file["u"] = np.ones((300, 300))
    shown = on_a_terminal(*words.split(), stream="stderr")
    assert stowage(*words.split()).stderr == ""
    assert re.fullmatch(r"((\r\x1b\[K\w+ing: [\d.]+ \w*B[^\r\n]*)+\r\x1b\[K)+", shown)
