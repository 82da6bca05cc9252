"""No sample escapes the tests, and no page names what does not exist."""

import re
import runpy

import h5py
import pytest
from api.surface import TEXT as HEADERS
from programs import BUILD, SOURCE, launch, run
from samples import samples

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
# Those of the first two are parts of programs, which tests/apps/ runs.
NOT_INCLUDED = {"README", "adopting", "reference"}


def by_name(page):
    return page.stem


@pytest.mark.parametrize("page", [p for p in PAGES if p.stem not in NOT_INCLUDED], ids=by_name)
def test_every_c_sample_is_part_of_a_test(page):
    for name in samples(page, "c"):
        scaffold = (SOURCE / f"tests/docs/{page.stem}.c").read_text()
        assert f'#include "{page.stem}/{name}.inc"' in scaffold


def test_the_guide_has_samples_in_c_only():
    languages = re.findall(r"^```(\w+)", (SOURCE / "docs/guide.md").read_text(), re.MULTILINE)
    assert set(languages) == {"c"}


def test_h5py_reads_a_shelf_as_its_page_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with h5py.File("input.h5", "w") as file:
        file.create_dataset("u", data=[1.5, 2.5]).attrs["units"] = "K"
    run(BUILD / "bin/stowage", "import", "run.shelf", "input.h5")
    (code,) = samples(SOURCE / "docs/shelf.md", "python").values()
    names = {"h5py": h5py}
    exec(code, names)
    assert (list(names["u"]), names["units"]) == ([1.5, 2.5], "K")


def test_the_figures_are_the_recorded_ones_of_every_case():
    figures = runpy.run_path(str(SOURCE / "docs/figures.py"))
    cases = figures["read_cases"]()
    assert figures["table"](cases) in (SOURCE / "docs/performance.md").read_text(encoding="utf-8")
    listing = launch(1, BUILD / "bin/stowage-bench", "--list").stdout
    assert {case.name for case in cases} | figures["NEED_A_GPU"] == set(
        re.findall(r"^[a-z][a-z-]+", listing, re.MULTILINE)
    )


@pytest.mark.parametrize("page", PAGES, ids=by_name)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if p.stem not in ("architecture", "fortran", "reference")],
    ids=by_name,
)
def test_the_calls_that_it_names_exist(page):
    named = set(re.findall(r"\bstow_\w*[a-z]\b", page.read_text(encoding="utf-8")))
    assert named <= set(re.findall(r"\w+", HEADERS))
