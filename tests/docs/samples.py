"""The code samples in a page of the docs. `samples.py DIRECTORY PAGE...` writes out those in C."""

import re
import sys
from collections import Counter
from pathlib import Path


def samples(page, language):
    """By names such as "views-2": the heading, and the position under it."""
    found, counts, heading = {}, Counter(), ""
    pattern = r"^#+ ([^\n]*)$|^```(\w*)\n(.*?)^```$"
    for title, kind, code in re.findall(pattern, page.read_text(encoding="utf-8"), re.M | re.S):
        heading = "-".join(re.findall(r"\w+", title.lower())) or heading
        if kind == language:
            counts[heading] += 1
            found[f"{heading}-{counts[heading]}"] = code
    return found


def write_out(page, directory):
    """Leaves unchanged files alone, so that nothing is compiled again."""
    directory.mkdir(exist_ok=True)
    wanted = {directory / f"{name}.inc": code for name, code in samples(page, "c").items()}
    for path in set(directory.iterdir()) - set(wanted):
        path.unlink()
    for path, code in wanted.items():
        if not path.exists() or path.read_text(encoding="utf-8") != code:
            path.write_text(code, encoding="utf-8")


if __name__ == "__main__":
    for page in map(Path, sys.argv[2:]):
        write_out(page, Path(sys.argv[1], page.stem))
