"""Running `stowage doctor` on a directory that it must leave as it was."""

import json
import os
from pathlib import Path

import pytest
from command import STOWAGE, by_name
from programs import BUILD, launch, run

CHECKS = ["launcher", "shm_room", "shared_windows", "rma", "binding", "devices", "transports"]
CHECKS += ["writable", "visible", "locks", "sync", "speed"]
DOCTOR = [STOWAGE, "doctor", "site", "--size", "1"]
# Settings can break Open MPI. Another MPI gets the same troubles from bad_site.c.
LAUNCHER_VERSION = run(os.environ["STOW_TEST_MPIEXEC"], "--version").stdout
IS_OPEN_MPI = "open-mpi.org" in LAUNCHER_VERSION
IS_OPEN_MPI_4 = IS_OPEN_MPI and ") 4." in LAUNCHER_VERSION


@pytest.fixture(autouse=True)
def site(in_a_directory_of_its_own, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("SLURM_", "PMI_", "PMIX_", "OMPI_COMM_", "STOW_DEVICES", "STOW_TRANS")):
            monkeypatch.delenv(name)
    os.mkdir("site")
    own = Path("site/.stowage-doctor-XXXXXX")
    own.write_text("the user's")
    before = own.stat().st_ctime_ns
    yield
    assert (os.listdir("site"), own.stat().st_ctime_ns) == ([own.name], before)


def trouble(*kinds):
    """Words for `env`; bad_site.c has the kinds."""
    return [
        f"LD_PRELOAD={BUILD}/tests/bin/libcommand_bad_site.so",
        f"STOW_TEST_TROUBLE={','.join(kinds)}",
        "ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0:handle_sigbus=0",
    ]


class Report:
    """The JSON of a run, which has been checked against itself and the exit status."""

    def __init__(self, result):
        assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr
        assert result.stdout.count("\n") == 1, result.stdout + result.stderr
        self.top, self.stderr = json.loads(result.stdout), result.stderr
        self.checks = by_name(self.top["checks"])
        assert list(self.checks) == CHECKS
        for check in self.checks.values():
            assert check["found"]
            assert bool(check["cure"]) == (check["status"] in ("warning", "failed"))
        assert result.returncode == bool(self.having("failed")) == (not self.top["ok"])

    @property
    def transports(self):
        """Those that carried ghosts, which the words must name too."""
        used = [name for name, size in self.top["transport_bytes"].items() if size > 0]
        assert f"transports: {', '.join(used)}" in self.checks["transports"]["found"]
        return set(used)

    def having(self, status):
        return [name for name, check in self.checks.items() if check["status"] == status]

    def expect(self, name, status, found="", cure=""):
        check = self.checks[name]
        assert check["status"] == status, check
        assert found in check["found"]
        assert cure in (check["cure"] or "")


def alone(*variables, flags=()):
    return Report(run("env", *variables, *DOCTOR, "--json", *flags, status=None))


def job(each, hosts=1, flags=(), **variables):
    """Each rank starts after a shell command of its own. Ranks go to the hosts in turn."""
    cases = "".join(f'{rank}) {words} "$@";;\n' for rank, words in enumerate(each))
    Path("rank.sh").write_text(
        f"set -e\ncase ${{OMPI_COMM_WORLD_RANK-$PMI_RANK}} in\n{cases}esac\n"
    )
    command = ["sh", "rank.sh", *DOCTOR, "--json", *flags]
    environment = os.environ | {"STOW_TEST_OSC": "^ucx"} | variables
    return Report(launch(len(each), *command, hosts=hosts, status=None, env=environment))
