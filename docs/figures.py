"""Turns figures.jsonl, which holds runs of `stowage-bench --json`, into the chart and the table of
performance.md. `./dev figures` runs it."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TABLE = re.compile(r"^\| Case \| Work \|.*?\n\n", re.MULTILINE | re.DOTALL)
Run = list[dict[str, Any]]  # a line for each rival

# In the order of the table. A `hosts-` case that is not here does the work of its namesake.
WORK = {
    "ghost-small": "32³, periodic faces of width 1",
    "ghost-large": "256³, the same",
    "ghost-strided": "256³, cut on the last axis",
    "ghost-node": "256³, node grain, not periodic",
    "heat-small": "32³, ghosts and a 7-point stencil, one kernel for both",
    "heat-large": "256³, the same",
    "redistribute": "4096², rows to columns",
    "transpose": "4096²",
    "sum": "2^25 elements, correctly rounded",
    "create": "create and destroy 64²",
    "get": "one element of the other rank's, from a cached 64² patch",
    "fetch-add": "one int64, uncontended",
    "accumulate": "a 64² patch of a 2048² array",
    "gather": "100,000 random elements of the same",
    "commit": "1 GiB, until durable",
    "commit-strided": "the same, cut on the last axis",
    "commit-stall": "1 GiB, until the program goes on",
    "commit-many": "1,000 arrays of 8 KiB, until durable",
    "commit-many-first": "the same, as a run's first commit",
    "commit-local": "1 GiB to `/dev/shm`, until it would outlive the processes",
    "hosts-stall": "1 GiB cut on the last axis, on two hosts, until the program goes on",
    "restore": "1 GiB from the page cache, verified",
    "restore-strided": "the same, cut on the last axis",
    "map": "open 1 GiB and read one element, unverified",
    "channel-latency": "8 bytes, one way",
    "channel-stream": "a message of 4 KiB",
    "merge": "8 packs, 1 GiB in all",
    "upload": "256 MiB, to PoCL's CPU device",
    "device-ghost": "256³, periodic faces, on PoCL's CPU device",
    "device-ghost-large": "512³, periodic faces, on one GPU",
    "device-step-small": "128³, ghosts and a 7-point stencil with no wait, on one GPU",
    "device-step-medium": "256³, the same",
    "device-step-large": "512³, the same",
    "device-sum": "512³, correctly rounded, on one GPU",
    "device-copy": "256³, on one GPU",
    "device-transpose": "256³, the axes reversed, on one GPU",
    "device-fill": "256³, on one GPU",
    "device-axpby": "256³, on one GPU",
    "device-stall": "1 GiB, until the program goes on, on one GPU with room",
    "device-stall-full": "the same, with no room",
}
# Their targets hold only on a GPU, so they have no figures until one has run them.
NEED_A_GPU = {name for name in WORK if name.startswith("device-")} - {"device-ghost"}


def speedup(run: Run) -> float:
    return float(min(line["speedup"] for line in run))


@dataclass
class Case:
    name: str
    runs: list[Run]  # from the lowest speedup to the highest

    @property
    def middle(self) -> Run:
        """Of an even number, the worse of the two."""
        return self.runs[(len(self.runs) - 1) // 2]

    @property
    def namesake(self) -> str:
        return self.name if self.name in WORK else self.name.removeprefix("hosts-")

    @property
    def target(self) -> float:
        return float(self.middle[0]["target"] or 0)

    @property
    def is_short(self) -> bool:
        return speedup(self.middle) < self.target


def read_cases() -> list[Case]:
    """A rival that comes again starts the case's next run."""
    runs: dict[str, list[Run]] = defaultdict(lambda: [[]])
    for text in (HERE / "figures.jsonl").read_text().splitlines():
        line = json.loads(text)
        if line.keys() & {"missing", "wrong", "quick"}:
            raise SystemExit(f"this is no figure of the whole benchmark: {text}")
        if any(earlier["rival"] == line["rival"] for earlier in runs[line["case"]][-1]):
            runs[line["case"]].append([])
        runs[line["case"]][-1].append(line)
    cases = [Case(name, sorted(each, key=speedup)) for name, each in runs.items()]
    return sorted(cases, key=lambda c: (c.name.startswith("hosts-"), list(WORK).index(c.namesake)))


def number(value: float) -> str:
    return f"{value:#.3g}".rstrip(".") if value < 999.5 else f"{value:,.0f}"


def duration(seconds: float) -> str:
    unit, size = next(
        (unit, size)
        for unit, size in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)]
        if seconds >= size or unit == "ns"
    )
    return f"{number(seconds / size)} {unit}"


def row(case: Case) -> str:
    rivals = sorted(case.middle, key=lambda line: line["rival_seconds"])
    spread = f"{number(speedup(case.runs[0]))} to {number(speedup(case.runs[-1]))}"
    cells = [
        f"`{case.name}`",
        WORK.get(case.name, f"`{case.namesake}` on two hosts"),
        duration(case.middle[0]["seconds"]),
        "; ".join(f"{line['rival']} {duration(line['rival_seconds'])}" for line in rivals),
        ("**{}**" if case.is_short else "{}").format(number(speedup(case.middle))),
        f"{spread}, in {len(case.runs)}" if len(case.runs) > 1 else "one run",
        f"{case.target:g}" if case.target else "none",
    ]
    return f"| {' | '.join(cells)} |\n"


def table(cases: list[Case]) -> str:
    head = "| Case | Work | Stowage | Rivals | Speedup | Over the runs | Target |\n"
    return head + "|---" * 7 + "|\n" + "".join(map(row, cases)) + "\n"


def draw(cases: list[Case]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    figure = Figure(figsize=(7.5, 0.9 + 0.22 * len(cases)), layout="constrained")
    axes = figure.subplots()
    for is_short, colour, label in [(False, "#3b75af", "speedup"), (True, "#d9822b", "short")]:
        some = [case.is_short == is_short for case in cases]
        widths = [(speedup(c.middle) - 1) * shown for c, shown in zip(cases, some)]
        axes.barh([c.name for c in cases], widths, 0.6, left=1, color=colour, label=label)
    aimed = [(c.target, place) for place, c in enumerate(cases) if c.target]
    axes.scatter(*zip(*aimed), marker="|", s=120, color="black", label="target", zorder=3)
    for place, case in enumerate(cases):
        end = max(speedup(case.middle), case.target, 1)
        axes.text(end * 1.06, place, number(speedup(case.middle)), va="center")
    axes.set(xscale="log", xlim=(0.5, 700), ylim=(len(cases) - 0.4, -0.6))
    axes.set_xticks([0.5, 1, 2, 5, 10, 100], ["0.5", "1", "2", "5", "10", "100"])
    axes.set_xlabel("the fastest rival's time over Stowage's")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(HERE / "figures.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    page, measured = HERE / "performance.md", read_cases()
    page.write_text(TABLE.sub(table(measured), page.read_text("utf-8"), count=1), "utf-8")
    draw(measured)
