"""Prints docs/reference.md, which it makes from the public headers. `./dev reference` runs it."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

HEADERS = Path(__file__).resolve().parent.parent / "include/stowage"
TOPICS = {
    "Basics": "stowage status version dtype typed view form splay settings",
    "Distributed arrays": "team array wrap ragged ghosts plan copy reduce arithmetic access",
    "The shelf": "shelf commit local stored generations import shelf_pack job",
    "Sharing on a node": "shm named pack channel publish viewer",
    "Accelerators": "device device_array multi_array affinity on_devices enqueue device_memory",
}
# What users never write: guards, includes, the markers of declarations, and names that end in _.
PLUMBING = re.compile(
    r"^(#(if|else|endif|include)|#define (STOWAGE_\w+|STOW_(API|CHECKED|LINKAGE|NORETURN)|\w+_)\b"
    r"|/\* (clang-format|The machinery))(.*\\\n)*.*\n",
    re.MULTILINE,
)
ALL_MACHINERY = "/* The rest is machinery. */"
COMMENT = re.compile(r"^/\*(.*?)\*/\n", re.MULTILINE | re.DOTALL)
NAME = re.compile(r"`[^`]*`|\*|\b(?:stow|STOW)_\w+(?:\([^()]*\))?|\b\w+\.h\b")


def link(name: str) -> str:
    return f"[{name}](#{name.replace('.', '')})"


def mark_name(match: re.Match[str]) -> str:
    name = match[0]
    if name.startswith("`"):
        return name
    if name == "*":
        return r"\*"
    return link(name) if (HEADERS / name).exists() else f"`{name}`"


def paragraph(text: str) -> str:
    """Lines that are aligned in columns stay as they are, and failures become a list."""
    if re.search(r"^ +\S.*\S {3,}\S", text, re.MULTILINE):
        return f"```text\n{text}\n```"
    text = re.sub(r"^(?=STOW_ERR_[\w, ]+:)", "- ", text, flags=re.MULTILINE)
    items = re.split(r"\n(?=- )", text)
    return "\n".join(NAME.sub(mark_name, " ".join(item.split())) for item in items)


def prose(comment: str) -> Iterator[str]:
    text = re.sub(r"^ \* ?", "", comment.strip(" "), flags=re.MULTILINE).strip()
    if heading := re.match(r"---- (.*?)(?:\.\s|\s----)(.*)", text, re.DOTALL):
        yield f"#### {heading[1]}"
        text = heading[2].replace("----", "").strip()
    yield from (paragraph(part) for part in text.split("\n\n") if part)


def declaration(match: re.Match[str]) -> str:
    unbreakable = re.sub(r"(?<!,) ", "~", " ".join(match[1].split()))
    return textwrap.fill(unbreakable, 100, subsequent_indent="    ").replace("~", " ")


def code(text: str) -> str:
    text = re.sub(r"STOW_(?:API|CHECKED) (?:STOW_NORETURN )?([^;]*;)", declaration, text)
    return "```c\n" + re.sub(r"\n{3,}", "\n\n", text.strip()) + "\n```"


def section(header: str) -> Iterator[str]:
    yield f"### {header}"
    text = (HEADERS / header).read_text(encoding="utf-8").partition(ALL_MACHINERY)[0]
    pieces = COMMENT.split(PLUMBING.sub("", text))
    for position, piece in enumerate(pieces):
        if position % 2:
            yield from prose(piece)
        elif piece.strip():
            yield code(piece)


def page() -> Iterator[str]:
    topics = {topic: [f"{name}.h" for name in names.split()] for topic, names in TOPICS.items()}
    unplaced = {path.name for path in HEADERS.iterdir()}.difference(*topics.values())
    if unplaced:
        raise SystemExit(f"reference.py has no topic for {', '.join(sorted(unplaced))}")
    yield "# C reference"
    yield "`./dev reference` makes this page from the headers. Each text comes before its code."
    yield "\n".join(f"- {topic}: {', '.join(map(link, names))}" for topic, names in topics.items())
    for topic, headers in topics.items():
        yield f"## {topic}"
        for header in headers:
            yield from section(header)


if __name__ == "__main__":
    print("\n\n".join(page()))
