"""No file includes one of a later layer."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# A file is in the layer whose name is the longest beginning of its path.
LAYERS = {
    "src": """
        core/base core/os core/numerics core/geometry core/copy
        shm/segment shm shm/pack shm/channel shm/live
        device/kernels device/backend device/affinity device
        team exchange/exchange.h exchange/device exchange
        array/handle array/access array array/reduce
        local hdf5
        shelf/storage shelf/catalog shelf/format shelf/history shelf/io shelf/inventory shelf/prune
        shelf/run shelf/local shelf/read shelf/restore shelf/commit shelf/api
        import job bindings""".split(),
    "apps/stowage": """
        base output arguments cells drawing export sources sharing hosts doctor commands""".split(),
}


def layer_of(path, layers):
    names = [name for name in layers if f"{path}/".startswith(f"{name}/")]
    assert names, f"{path} is in no layer"
    return layers.index(max(names, key=len))


@pytest.mark.parametrize("folder", LAYERS)
def test_no_include_goes_upward(folder):
    root, layers = ROOT / folder, LAYERS[folder]
    includes = [
        (path.relative_to(root), name)
        for path in root.glob("*/**/*.[ch]*")
        if path.suffix in (".c", ".h", ".cl")
        for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE)
        if (root / name).exists()
    ]
    assert len(includes) > 100
    assert not [(a, b) for a, b in includes if layer_of(b, layers) > layer_of(a, layers)]
