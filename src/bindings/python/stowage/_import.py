"""Other programs' files."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from ._arguments import Box, Path, c_box, c_path, c_text, shape_of
from ._c import ffi, lib
from ._errors import OutOfRangeError, check
from ._guard import alone
from ._team import Team, TeamCore, team_core_of
from ._views import dtype_of


def _spec(team_core: TeamCore, path: Path, dataset: str, as_stored: bool) -> Any:
    team_core.check_talk()
    spec, options = ffi.new("stow_spec *"), ffi.new("stow_import_options *")
    options.as_stored = as_stored
    source = c_path(path), c_text(dataset)
    check(lib.stow_import_spec_with(team_core.pointer, *source, options, spec))
    return spec


@alone
def describe_dataset(
    path: Path, dataset: str = "", *, team: Team | None = None, as_stored: bool = False
) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """The shape and the dtype of an Array that can `import_from` the dataset. Collective."""
    spec = _spec(team_core_of(team), path, dataset, as_stored)
    return shape_of(spec), dtype_of(spec)


def chosen_cells(
    team_core: TeamCore,
    path: Path,
    dataset: str,
    record: int | None,
    box: Box | slice | None,
    order: str,
) -> dict[str, Any]:
    """The members of stow_import_options. Negative and open ends need the dataset's shape."""
    if record is None and box is None:
        return {}
    shape, members = shape_of(_spec(team_core, path, dataset, as_stored=True)), {}
    if record is not None:
        count, shape = shape[0] if shape else 0, shape[1:]
        if not -count <= operator.index(record) < count:
            raise OutOfRangeError(f"{path}:{dataset} has {count} records, and none is {record}")
        members["record"] = ffi.new("int64_t *", record % count)
    return {**members, "box": c_box(box, shape[::-1] if order == "F" else shape)}
